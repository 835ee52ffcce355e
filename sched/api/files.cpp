#include "api/files.h"

#include <sys/stat.h>

#include "api/fields.h"
#include "api/limits.h"
#include "project/batches/names.h"
#include "project/results/answers.h"
#include "project/submitters/file_store.h"
#include "wrapping/archive.h"

namespace allot::api {
namespace {

using project::FileStore;
using project::SubmitError;

Json json_of_state(const std::string& sha256, const FileStore::State& state) {
  return {{"sha256", sha256}, {"whole", state.is_whole}, {"received", state.received}};
}

fs::path output_in(const Desk& desk, const db::Batch& batch, const std::string& job,
                   const std::string& path) {
  // The admin may have added jobs to the batch, whose names have no prefix.
  for (const std::string& name : {desk.requester.stored_name(job), job}) {
    fs::path file = project::answer_folder(desk.project, batch.name, name) / path;
    if (std::error_code none; is_inner_path(path) && fs::is_regular_file(file, none)) return file;
  }
  throw SubmitError(SubmitError::Kind::not_found,
                    fmt::format("the batch has no job {} with an output {}", job, path));
}

}  // namespace

Json query_files(const Desk& desk, const Call& call) {
  const FileStore store(desk.project, desk.submitter().id);
  Json missing = Json::array();
  for (const std::string& sha256 : Fields(call.body, "", {"sha256"}).texts("sha256", most_names)) {
    if (const FileStore::State state = store.look_up(sha256); !state.is_whole)
      missing.push_back(json_of_state(sha256, state));
  }
  return {{"missing", std::move(missing)}};
}

Json add_files(const Desk& desk, const Call& call) {
  const Fields fields(call.body, "", {"contents"});
  std::vector<std::string> contents;
  for (const Json& content : fields.list("contents", most_names)) {
    if (!content.is_string()) throw fields.fault("contents", "takes only text and Base64");
    contents.push_back(content);
  }
  return {
      {"sha256",
       FileStore(desk.project, desk.submitter().id).add(contents, desk.submitter().disk_quota)}};
}

Json put_file(const Desk& desk, const Call& call,
              const std::function<std::size_t(std::span<char>)>& read) {
  constexpr std::uint64_t largest = std::uint64_t{1} << 53U;
  if (call.text("size").empty())
    throw SubmitError(SubmitError::Kind::invalid, "size, the whole file's in bytes, is required");
  const std::string& sha256 = call.names.at(0);
  return json_of_state(
      sha256, FileStore(desk.project, desk.submitter().id)
                  .receive(sha256, call.whole("size", 0, 0, largest),
                           call.whole("offset", 0, 0, largest), read, desk.submitter().disk_quota));
}

fs::path output_file(const Desk& desk, const Call& call) {
  return output_in(desk, project::batch_named(desk.connection, desk.requester, call.names.at(0)),
                   call.names.at(1), call.names.at(2));
}

Json bundle_outputs(const Desk& desk, const Call& call) {
  const db::Batch batch = project::batch_named(desk.connection, desk.requester, call.names.at(0));
  const Fields fields(call.body, "", {"files"});
  Json contents = Json::array();
  std::uintmax_t bytes = 0;
  for (const Json& item : fields.list("files", most_names)) {
    const Fields wanted(item, fields.place_of("files", contents.size()), {"job", "path"});
    const fs::path file =
        output_in(desk, batch, wanted.required_text("job"), wanted.required_text("path"));
    bytes += fs::file_size(file);
    if (bytes > most_bundled_bytes) {
      throw SubmitError(SubmitError::Kind::too_large,
                        fmt::format("one reply can hold {} bytes of outputs; get large ones singly",
                                    most_bundled_bytes));
    }
    contents.push_back(read_file(file));
  }
  return {{"contents", std::move(contents)}};
}

Json outputs_of(const Desk& desk, const db::Batch& batch, const db::JobRecord& job) {
  const fs::path answer = project::answer_folder(desk.project, batch.name, job.name);
  if (job.status != JobStatus::done || !fs::is_directory(answer)) return nullptr;
  Json list = Json::array();
  Extent found{.files = 0};
  for (const std::string& path : wrapping::tree_of(answer)) {
    struct stat status{};
    if (stat((answer / path).c_str(), &status) != 0) return nullptr;
    if (S_ISDIR(status.st_mode)) {
      list.push_back({{"path", path}, {"folder", true}});
      continue;
    }
    list.push_back({{"path", path},
                    {"size", status.st_size},
                    {"modified", status.st_mtim.tv_sec},
                    {"executable", (status.st_mode & S_IXUSR) != 0}});
    ++found.files;
    found.bytes += status.st_size;
  }
  return project::is_whole_answer(found, job.answer) ? list : Json();
}

}  // namespace allot::api
