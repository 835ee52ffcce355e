#include "remote/submitting.h"

#include <algorithm>

#include "api/fields.h"
#include "api/limits.h"
#include "base/digest.h"
#include "base/subprocess.h"
#include "base/text.h"
#include "project/apps/bundles.h"
#include "project/files/downloads.h"
#include "project/files/storage.h"
#include "project/submitters/rights.h"
#include "project/sweeps/table.h"
#include "remote/meter.h"
#include "remote/transfers.h"
#include "wrapping/archive.h"

namespace allot::remote {
namespace {

using api::Json;
using project::SubmitError;

// Describes the files that a request names, and notes what the server must have.
class InputLister {
 public:
  explicit InputLister(bool dry_run) : dry_run_(dry_run) {}

  [[nodiscard]] const std::map<std::string, LocalFile>& files() const { return files_; }

  Json input(const fs::path& path) {
    if (!fs::exists(path)) throw std::runtime_error("there is no file " + path.string());
    if (fs::is_directory(path)) return folder(path, wrapping::tree_of(path));
    meter_.expect(size_of(path));
    return describe_file({{"name", project::own_name_of(path)}}, path, dry_run_);
  }

  // Its hidden entries would be passed over, and so are not sent.
  Json each(const fs::path& path) {
    std::vector<std::string> paths;
    for (const fs::path& entry : project::visible_entries(path)) {
      paths.push_back(entry.filename());
      if (!fs::is_directory(entry)) continue;
      for (const std::string& below : wrapping::tree_of(entry))
        paths.push_back(entry.filename() / below);
    }
    return folder(path, paths);
  }

  // It may be a pipe, which can be read only once.
  Json table(const fs::path& path) {
    fs::path file = path;
    if (!fs::is_regular_file(path))
      write_file(file = scratch_.emplace().path() / "table", read_file(path));
    if (size_of(file) > project::largest_table) {
      throw std::runtime_error(
          fmt::format("{} has {} bytes, and the limit is {}; split it into several batches",
                      path.string(), size_of(file), project::largest_table));
    }
    meter_.expect(size_of(file));
    return describe_file({{"name", project::own_name_of(path)}}, file, false);
  }

 private:
  static std::uintmax_t size_of(const fs::path& path) {
    if (!fs::exists(path)) throw std::runtime_error(path.string() + " is a broken link");
    if (!fs::is_regular_file(path))
      throw std::runtime_error(path.string() + " is not a plain file");
    return fs::file_size(path);
  }

  Json folder(const fs::path& root, const std::vector<std::string>& paths) {
    if (paths.size() > api::most_paths)
      throw std::runtime_error(
          fmt::format("{} holds more than {} files and folders", root.string(), api::most_paths));
    for (const std::string& path : paths)
      meter_.expect(fs::is_directory(root / path) ? 0 : size_of(root / path));
    Json json{{"name", project::own_name_of(root)}, {"entries", Json::array()}};
    for (const std::string& path : paths) {
      json["entries"].push_back(fs::is_directory(root / path)
                                    ? Json{{"path", path}, {"folder", true}}
                                    : describe_file({{"path", path}}, root / path, dry_run_));
    }
    return json;
  }

  Json describe_file(Json json, const fs::path& path, bool by_size) {
    if (by_size) {
      json["size"] = size_of(path);
    } else {
      Sha256 digest;
      LocalFile file{path};
      project::stream_file(path, [&](std::string_view block) {
        digest.add(block);
        file.size += block.size();
        meter_.advance(block.size());
      });
      json["sha256"] = files_.try_emplace(std::move(digest).hex(), std::move(file)).first->first;
    }
    if ((fs::status(path).permissions() & fs::perms::owner_exec) != fs::perms::none)
      json["executable"] = true;
    return json;
  }

  bool dry_run_;
  std::map<std::string, LocalFile> files_;
  std::optional<ScratchFolder> scratch_;
  Meter meter_{"Read"};
};

Json body_of(const project::SubmitRequest& request, InputLister& lister) {
  const project::BatchSpec& spec = request.spec;
  const project::Sweep& sweep = request.sweep;
  Json body{{"app", spec.app},
            {"batch", spec.batch.value_or("")},
            {"name", spec.job_name},
            {"request_id", ""},
            {"dry_run", request.dry_run},
            {"resumable", spec.resumable},
            {"trusted_only", spec.trusted_only},
            {"input_name", sweep.input_name},
            {"decimal_comma", sweep.decimal_comma}};
  api::write_figures(spec.figures, body);
  if (request.command_line) body["command_line"] = *request.command_line;
  if (!sweep.arguments.empty()) body["arguments"] = sweep.arguments;
  if (!spec.outputs.empty()) body["outputs"] = spec.outputs;
  if (request.has_output_limit) body["output_limit"] = spec.output_limit.value;
  if (!request.input_template.empty()) body["input_template"] = read_file(request.input_template);
  if (!request.output_template.empty())
    body["output_template"] = read_file(request.output_template);
  for (const fs::path& path : request.inputs) body["inputs"].push_back(lister.input(path));
  if (!sweep.each.empty()) {
    body["each"] = lister.each(sweep.each);
  } else if (!sweep.table.empty()) {
    body["table"] = lister.table(sweep.table);
  } else {
    body["count"] = sweep.count;
  }
  return body;
}

// A batch that has no name is known again by an id, which we keep until we have heard of the batch.
class RequestNote {
 public:
  // A note that is locked is that of a command which still runs, and so makes a batch of its own.
  explicit RequestNote(const std::string& request) {
    const fs::path folder = user_folder("XDG_STATE_HOME", ".local/state") / "requests";
    const Descriptor turn = project::lock_folder(folder);
    for (int ordinal = 1; !lock_; ++ordinal) {
      path_ = folder / fmt::format("{}_{}", sha256_hex(request), ordinal);
      fs::create_directory(path_);
      lock_ = project::try_to_lock_folder(path_);
    }
    if (!fs::exists(path_ / "id")) write_file(path_ / "id", random_token());
  }

  [[nodiscard]] std::string id() const { return read_file(path_ / "id"); }

  void remove() const {
    const Descriptor turn = project::lock_folder(path_.parent_path());
    fs::remove_all(path_);
  }

 private:
  fs::path path_;
  Descriptor lock_;
};

// What the server would refuse only after the files had been sent.
void check_first(const project::BatchSpec& spec, const Json& account) {
  if (!spec.job_class.empty() || spec.owner != UserId{})
    throw std::invalid_argument("--class and --user are for the admin, on the server");
  if (!spec.job_name.empty()) project::require_plain_name(spec.job_name, "the name of a job");
  if (spec.batch && !spec.batch->empty())
    project::require_plain_name(*spec.batch, "the name of a batch");
  const std::vector<std::string> apps = account.at("apps");
  if (std::ranges::count(apps, lower(spec.app),
                         [](const std::string& name) { return lower(name); }) == 0)
    throw project::no_such_app(spec.app, apps);
}

}  // namespace

Json submit(Link& link, const project::SubmitRequest& request) {
  const Json account = link.ask({api::Operation::account});
  check_first(request.spec, account);
  InputLister lister(request.dry_run);
  api::Call call{api::Operation::submit, {}, {}, body_of(request, lister)};
  const std::size_t size = api::to_wire(call.body).size();
  if (size > api::most_body_bytes - 100)
    throw std::runtime_error(
        "the list of these files is too long for one submission; split it into several");

  std::optional<RequestNote> note;
  if (!request.dry_run && request.spec.batch.value_or("").empty())
    call.body["request_id"] = note.emplace(link.login().url + api::to_wire(call.body)).id();

  Sent sent;
  Json reply;
  // Another submission of the same account may have pushed a file out of the server's store.
  for (int attempts_left = 2; reply.is_null(); --attempts_left) {
    const Sent more = send_files(link, lister.files(), account.at("disk_quota"));
    sent = {sent.files + more.files, sent.bytes + more.bytes};
    try {
      reply = link.ask(call);
    } catch (const SubmitError& error) {
      if (error.kind() != SubmitError::Kind::missing_files || attempts_left == 0) throw;
    }
  }
  if (note) note->remove();
  reply["sent_files"] = sent.files;
  reply["sent_bytes"] = sent.bytes;
  return reply;
}

}  // namespace allot::remote
