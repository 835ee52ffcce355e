#include "db/allot/uploads.h"

#include <vector>

#include "base/text.h"
#include "base/xml.h"
#include "model/jobs/workunit.h"

namespace allot::db {
namespace {

std::optional<UploadNeed> need_among(Connection& connection, const std::string& file,
                                     const std::vector<std::string_view>& results) {
  std::optional<UploadNeed> need;
  connection.each(Sql("SELECT server_state, outcome, file_delete_state FROM result"
                      " WHERE name IN ({}) AND LOCATE({}, xml_doc_in) > 0",
                      results, xml::escape(file)),
                  [&](Row& row) {
                    const auto state = row.get<ServerState>();
                    const auto outcome = row.get<Outcome>();
                    const bool is_late =
                        outcome == Outcome::no_reply || outcome == Outcome::detached;
                    if (row.get<Stage>() != Stage::not_yet) {
                      need = UploadNeed::none;
                    } else {
                      need = state == ServerState::in_progress || is_late ? UploadNeed::awaited
                                                                          : UploadNeed::reported;
                    }
                  });
  return need;
}

// An output is called "<result>_r<random>_<number>", and its template may add text on either side.
std::optional<UploadNeed> need_of_its_task(Connection& connection, const std::string& file) {
  const std::string text = valid_utf8(file);
  const std::string_view name = text;
  std::vector<std::string_view> starts;
  for (auto end = name.find('_'); end != std::string_view::npos; end = name.find('_', end + 1))
    starts.push_back(name.substr(0, end));
  if (const auto need = need_among(connection, file, starts)) return need;

  std::erase_if(starts, [&](std::string_view start) {
    return !name.substr(start.size()).starts_with("_r") ||
           dotted_numbers(name.substr(start.size() + 2, 1)).empty();
  });
  std::vector<std::string_view> middles;
  for (std::size_t i = starts.size(); i > 0 && i + 2 > starts.size(); --i) {
    for (std::string_view rest = starts[i - 1]; !rest.empty(); rest.remove_prefix(1))
      middles.push_back(rest);
  }
  return need_among(connection, file, middles);
}

}  // namespace

UploadNeed need_for_upload(Connection& connection, const std::string& file) {
  return need_of_its_task(connection, file).value_or(UploadNeed::none);
}

bool is_output_of_a_task(Connection& connection, const std::string& file) {
  return need_of_its_task(connection, file).has_value();
}

void add_failed_uploads(Connection& connection, const FailedUploads& kept) {
  connection.execute(Sql("REPLACE INTO allot_failed_upload (folder, bytes) VALUES ({}, {})",
                         kept.folder, kept.bytes));
}

void forget_failed_uploads(Connection& connection, const std::string& folder) {
  connection.execute(Sql("DELETE FROM allot_failed_upload WHERE folder = {}", folder));
}

void forget_failed_uploads_in(Connection& connection, const std::string& batch_folder) {
  connection.execute(Sql(
      "DELETE FROM allot_failed_upload WHERE SUBSTRING_INDEX(folder, '/', 1) = {}", batch_folder));
}

std::int64_t failed_upload_bytes(Connection& connection) {
  return connection.value<std::int64_t>(Sql("SELECT SUM(bytes) FROM allot_failed_upload"));
}

std::optional<FailedUploads> oldest_failed_uploads(Connection& connection) {
  std::optional<FailedUploads> oldest;
  connection.each(Sql("SELECT folder, bytes FROM allot_failed_upload ORDER BY id LIMIT 1"),
                  [&](Row& row) {
                    FailedUploads& kept = oldest.emplace();
                    row.read(kept.folder, kept.bytes);
                  });
  return oldest;
}

}  // namespace allot::db
