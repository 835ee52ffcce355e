#include "db/batches/archive.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>
#include <utility>

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "base/text.h"

namespace allot::db {
namespace {

using Columns = nlohmann::json;

constexpr std::int64_t positions_per_page = 512;  // It is part of the stored format.
constexpr std::string_view between_outputs{"\0", 1};

// Names need not be UTF-8.
Columns as_bytes(const std::string& text) { return Columns::binary({text.begin(), text.end()}); }

// A list for each field compresses far better than one for each job.
std::string pack_page(std::span<const JobRecord> jobs) {
  Columns columns;
  std::int64_t position = 0;
  for (const JobRecord& job : jobs) {
    const JobRecord::Remains remains = job.purged.value_or(JobRecord::Remains{});
    columns["step"].push_back(job.position - std::exchange(position, job.position));
    columns["name"].push_back(as_bytes(job.name));
    columns["input"].push_back(as_bytes(job.input));
    columns["row"].push_back(as_bytes(job.row));
    columns["status"].push_back(number(job.status));
    columns["host"].push_back(number(job.host));
    columns["version"].push_back(job.version);
    // Rounded as the manifest prints it.
    columns["centiseconds"].push_back(
        std::llround(100 * to_number(fmt::format("{:.2f}", job.run_time.count())).value_or(0)));
    columns["files"].push_back(job.answer.files);
    columns["bytes"].push_back(job.answer.bytes);
    columns["reason"].push_back(as_bytes(remains.reason));
    columns["attempts"].push_back(remains.attempts);
    columns["essence"].push_back(remains.essence);
    columns["wrapped"].push_back(remains.needs_wrapper);
    columns["quoted"].push_back(number(remains.quoted));
    columns["outputs"].push_back(
        as_bytes(fmt::to_string(fmt::join(remains.outputs, between_outputs))));
  }
  std::string bytes;
  Columns::to_cbor(columns, bytes);
  return bytes;
}

std::vector<JobRecord> unpack_page(const std::string& bytes) {
  const Columns columns = Columns::from_cbor(bytes, true, false);
  if (columns.is_discarded())
    throw Error("a page of allot_archive is damaged, or larger than max_allowed_packet", 0);
  std::vector<JobRecord> jobs(columns.at("step").size());
  std::int64_t position = 0;
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    const auto field = [&](const char* name) -> const Columns& { return columns.at(name).at(i); };
    const auto text = [&](const char* name) {
      return std::string(field(name).get_binary().begin(), field(name).get_binary().end());
    };
    position += field("step").get<std::int64_t>();
    // Earlier releases stored none.
    const std::string joined = columns.contains("outputs") ? text("outputs") : "";
    const std::vector<std::string_view> outputs = split(joined, between_outputs);
    jobs[i] = {.position = position,
               .name = text("name"),
               .input = text("input"),
               .row = text("row"),
               .status = field("status").get<JobStatus>(),
               .host = field("host").get<HostId>(),
               .version = field("version"),
               .run_time = Seconds{field("centiseconds").get<double>() / 100},
               .answer = {field("files"), field("bytes")},
               .purged = {{text("reason"),
                           field("attempts"),
                           field("essence"),
                           field("wrapped"),
                           field("quoted").get<HostId>(),
                           {outputs.begin(), outputs.end()}}}};
    jobs[i].has_canonical_result = jobs[i].status == JobStatus::done;
  }
  return jobs;
}

Sql key_of_page(int batch, std::int64_t page) {
  return Sql("batch_id = {} AND page = {}", batch, page);
}

// The later pages of a batch come first.
std::vector<std::pair<int, std::int64_t>> pages_where(Connection& connection,
                                                      const Sql& condition) {
  std::vector<std::pair<int, std::int64_t>> pages;
  connection.each(
      Sql("SELECT batch_id, page FROM allot_archive WHERE {} ORDER BY page DESC", condition),
      [&](Row& row) {
        const int batch = row.get<int>();
        pages.emplace_back(batch, row.get<std::int64_t>());
      });
  return pages;
}

std::vector<JobRecord> read_page(Connection& connection, const Sql& selection,
                                 const Sql& locking = {}) {
  const auto pages = connection.column<std::string>(
      Sql("SELECT UNCOMPRESS(jobs) FROM allot_archive WHERE {} LIMIT 1 {}", selection, locking));
  return pages.empty() ? std::vector<JobRecord>{} : unpack_page(pages.front());
}

void change_page(Connection& connection, int batch, std::int64_t page,
                 const std::function<void(std::vector<JobRecord>&)>& change) {
  const Sql key = key_of_page(batch, page);
  std::vector<JobRecord> jobs = read_page(connection, key, Sql("FOR UPDATE"));
  change(jobs);
  if (jobs.empty()) {
    connection.execute(Sql("DELETE FROM allot_archive WHERE {}", key));
    return;
  }
  std::ranges::sort(jobs, {}, &JobRecord::position);
  const auto count = [&](JobStatus status) {
    return std::ranges::count(jobs, status, &JobRecord::status);
  };
  connection.execute(
      Sql("INSERT INTO allot_archive VALUES ({}, {}, {}, {}, {}, 0, FALSE, COMPRESS(_binary{}))"
          " ON DUPLICATE KEY UPDATE done = VALUES(done), failed = VALUES(failed),"
          " cancelled = VALUES(cancelled), jobs = VALUES(jobs)",
          batch, page, count(JobStatus::done), count(JobStatus::failed),
          count(JobStatus::cancelled), pack_page(jobs)));
}

Sql jobs_on_a_page(std::optional<JobStatus> only) {
  if (!only) return Sql("done + failed + cancelled");
  if (only == JobStatus::done) return Sql("done");
  if (only == JobStatus::failed) return Sql("failed");
  return only == JobStatus::cancelled ? Sql("cancelled") : Sql("0");
}

}  // namespace

void archive_jobs(Connection& connection, int batch, std::vector<JobRecord> jobs, bool trusted_only,
                  TimePoint ended) {
  std::map<std::int64_t, std::vector<JobRecord>> by_page;
  for (JobRecord& job : jobs) by_page[job.position / positions_per_page].push_back(std::move(job));
  for (auto& page : by_page) {
    change_page(connection, batch, page.first, [&](std::vector<JobRecord>& stored) {
      std::ranges::move(page.second, std::back_inserter(stored));
    });
    connection.execute(Sql(
        "UPDATE allot_archive SET ended = GREATEST(ended, {}), trusted_only = trusted_only OR {}"
        " WHERE batch_id = {} AND page = {}",
        ended, trusted_only, batch, page.first));
  }
}

void unarchive_jobs(Connection& connection, int batch, std::span<const std::int64_t> positions) {
  std::map<std::int64_t, std::set<std::int64_t>> by_page;
  for (const std::int64_t position : positions)
    by_page[position / positions_per_page].insert(position);
  for (const auto& page : by_page) {
    change_page(connection, batch, page.first, [&](std::vector<JobRecord>& stored) {
      std::erase_if(stored,
                    [&](const JobRecord& job) { return page.second.contains(job.position); });
    });
  }
}

std::vector<JobRecord> next_archived_jobs(Connection& connection, int batch,
                                          std::optional<JobStatus> only, std::int64_t from,
                                          std::int64_t to) {
  for (std::int64_t page = (from + 1) / positions_per_page;;) {
    std::vector<JobRecord> jobs = read_page(
        connection, Sql("batch_id = {} AND page BETWEEN {} AND {} AND {} > 0 ORDER BY page", batch,
                        page, to / positions_per_page, jobs_on_a_page(only)));
    if (jobs.empty()) return jobs;
    page = (jobs.back().position / positions_per_page) + 1;
    std::erase_if(jobs, [&](const JobRecord& job) {
      return job.position <= from || job.position > to || job.status != only.value_or(job.status);
    });
    if (!jobs.empty()) return jobs;
  }
}

void each_archived_job(Connection& connection, int batch,
                       const std::function<void(const JobRecord&)>& visit) {
  for (std::int64_t from = 0;;) {
    const std::vector<JobRecord> jobs = next_archived_jobs(
        connection, batch, std::nullopt, from, std::numeric_limits<std::int64_t>::max());
    if (jobs.empty()) return;
    std::ranges::for_each(jobs, visit);
    from = jobs.back().position;
  }
}

std::map<std::string, JobRecord> archived_jobs_named(Connection& connection, int batch,
                                                     const std::set<std::string>& names) {
  std::map<std::string, JobRecord> found;
  each_archived_job(connection, batch, [&](const JobRecord& job) {
    if (std::string name = lower(job.name); names.contains(name))
      found[std::move(name)] = {
          .position = job.position, .name = job.name, .status = job.status, .purged = job.purged};
  });
  return found;
}

void erase_archived_words_of(Connection& connection, const std::vector<HostId>& hosts) {
  const auto quotes_one = [&](const JobRecord& job) {
    return job.purged && std::ranges::count(hosts, job.purged->quoted) > 0;
  };
  for (const auto& [batch, page] : pages_where(connection, Sql("failed > 0"))) {
    if (std::ranges::none_of(read_page(connection, key_of_page(batch, page)), quotes_one)) continue;
    Transaction transaction(connection);
    change_page(connection, batch, page, [&](std::vector<JobRecord>& jobs) {
      for (JobRecord& job : jobs) {
        if (job.purged && quotes_one(job))
          job.purged->reason = "it failed on a host that has been deleted";
      }
    });
    transaction.commit();
  }
}

std::optional<JobRecord> archived_job(Connection& connection, const std::string& name) {
  // With the bytes that say its length, so that it is not found inside longer names.
  std::string packed;
  Columns::to_cbor(as_bytes(name), packed);
  for (const auto& [batch, page] :
       pages_where(connection, Sql("LOCATE(_binary{}, UNCOMPRESS(jobs)) > 0", packed))) {
    const std::vector<JobRecord> jobs = read_page(connection, key_of_page(batch, page));
    if (const auto job = std::ranges::find(jobs, name, &JobRecord::name); job != jobs.end())
      return *job;
  }
  return std::nullopt;
}

std::int64_t archived_jobs_in(Connection& connection, int batch, std::optional<JobStatus> only) {
  return connection.value<std::int64_t>(
      Sql("SELECT SUM({}) FROM allot_archive WHERE batch_id = {}", jobs_on_a_page(only), batch));
}

Sql archived_counts(const Sql& condition) {
  Sql query;
  for (const JobStatus state : {JobStatus::done, JobStatus::failed, JobStatus::cancelled}) {
    query.add(Sql("SELECT {}, SUM({}) FROM allot_archive WHERE {}", state, jobs_on_a_page(state),
                  condition),
              " UNION ALL ");
  }
  return query;
}

}  // namespace allot::db
