#include "project/files/uploads.h"

#include <charconv>
#include <cmath>
#include <fstream>
#include <utility>
#include <vector>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "base/xml_writer.h"
#include "project/files/keys.h"
#include "project/files/storage.h"
#include "project/results/templates.h"

namespace allot::project {
namespace {

using Status = UploadReply::Status;
using BodyReader = std::function<std::size_t(std::span<char>)>;

constexpr std::size_t longest_upload_header = 8192;

struct UploadRefused : std::runtime_error {
  UploadRefused(Status outcome, const std::string& message)
      : std::runtime_error(message), status(outcome) {}
  Status status;
};

// The request is not XML: its tags are never closed, and raw bytes follow "<data>".
class UploadRequest {
 public:
  explicit UploadRequest(const BodyReader& read) : read_(read) {
    std::size_t end = std::string::npos;
    while (end == std::string::npos && header_.size() < longest_upload_header) {
      const std::size_t got = read_(std::span(block_).first(1024));
      if (got == 0) return;
      header_.append(block_.data(), got);
      if (const auto tag = header_.find("<data>"); tag != std::string::npos)
        end = header_.find('\n', tag);
    }
    if (end == std::string::npos) return;
    has_data_ = true;
    early_data_ = header_.substr(end + 1);
    header_.resize(end);
  }

  [[nodiscard]] bool has_data() const { return has_data_; }

  [[nodiscard]] std::string text(std::string_view name) const {
    const std::string_view rest = after(header_, fmt::format("<{}>", name));
    return std::string(trim(rest.substr(0, rest.find('<'))));
  }

  [[nodiscard]] std::uintmax_t bytes(std::string_view name) const {
    const double value = to_number(text(name)).value_or(-1);
    if (value < 0 || value > 1e18)
      throw UploadRefused(Status::give_up, fmt::format("<{}> is not a size", name));
    return static_cast<std::uintmax_t>(std::llround(value));
  }

  // Empty at the end.
  std::string_view next_block() {
    if (!std::exchange(started_, true) && !early_data_.empty()) return early_data_;
    return {block_.data(), read_(block_)};
  }

 private:
  const BodyReader& read_;
  std::vector<char> block_ = std::vector<char>(65536);
  std::string header_;
  std::string early_data_;
  bool has_data_ = false;
  bool started_ = false;
};

mode_t octal_mode(const std::string& text) {
  mode_t mode = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), mode, 8);
  if (error != std::errc{} || *end != '\0' || mode > 0777) {
    throw std::runtime_error(
        fmt::format(R"(config.xml: "{}" is not an octal mode for an upload)", text));
  }
  return mode;
}

void check_certificate(const config::Project& project, const UploadRequest& request) {
  const std::string name = request.text("name");
  const std::uintmax_t limit = request.bytes("max_nbytes");
  if (!is_signed(upload_certificate(name, Bytes{static_cast<double>(limit)}),
                 request.text("xml_signature"), read_file(project.key_file("upload_public")))) {
    throw UploadRefused(Status::give_up, name + " has no valid signature");
  }
  if (const std::uintmax_t size = request.bytes("nbytes"); size > limit) {
    throw UploadRefused(Status::give_up,
                        fmt::format("{} has {} bytes, and its limit is {}", name, size, limit));
  }
}

// One request about one file.
class Upload {
 public:
  Upload(const config::Project& project, std::string name, const NeedForUpload& need_for)
      : project_(project),
        name_(std::move(name)),
        need_for_(need_for),
        path_(upload_path(project, name_)),
        partial_(partial_path(project, name_)),
        draft_(draft_path(project, name_)) {}

  // A client asks this before it sends any but a small file, so this is where it is turned away at
  // the least cost.
  [[nodiscard]] std::uintmax_t size_so_far() const {
    if (fs::exists(path_)) return fs::file_size(path_);
    require_awaited();
    if (is_short_of_space(project_) ||
        !has_room(project_, path_, size_or_zero(draft_), Writer::adding))
      throw NoRoom(project_, path_);
    return size_or_zero(partial_);
  }

  [[nodiscard]] std::uintmax_t store(UploadRequest& request) const {
    const std::uintmax_t size = request.bytes("nbytes");
    const std::uintmax_t offset =
        request.text("offset").empty() ? 0 : std::min(size, request.bytes("offset"));
    const std::string md5 = lower(request.text("md5_cksum"));
    const bool was_there = fs::exists(path_);
    if (was_there && (is_read_only(path_) || fs::file_size(path_) >= size)) {
      if (fs::file_size(path_) == size && (md5.empty() || md5 == file_md5(path_))) return size;
      throw UploadRefused(Status::give_up, name_ + " has arrived already, with other content");
    }
    require_awaited();
    // The stock handler, like our first release, keeps a part under the file's own name.
    fs::create_directories(partial_.parent_path());
    if (was_there && fs::exists(path_) && !is_read_only(path_)) fs::rename(path_, partial_);

    GuardedFile file(project_, partial_, Writer::adding, open_partial(offset), offset);
    reserve(file, size - offset);
    receive(request, file, size);
    file.sync();
    if (!md5.empty() && md5 != file_md5(draft_)) {
      fs::remove(draft_);
      throw UploadRefused(offset == 0 ? Status::give_up : Status::try_later,
                          name_ + " does not have its checksum");
    }
    give_name();
    return size;
  }

 private:
  static std::uintmax_t size_or_zero(const fs::path& path) {
    std::error_code missing;
    const std::uintmax_t size = fs::file_size(path, missing);
    return missing ? 0 : size;
  }

  void require_awaited() const {
    if (need_for_(name_) != db::UploadNeed::awaited)
      throw UploadRefused(Status::give_up, name_ + " is no longer needed");
  }

  [[nodiscard]] Descriptor open_partial(std::uintmax_t offset) const {
    Descriptor file(open(partial_.c_str(), O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC,
                         octal_mode(project_.options.partial_upload_mode)));
    if (!file) throw_errno("cannot write " + partial_.string());
    // Until we have the lock, its holder may make it the finished file.
    struct stat ours{};
    struct stat named{};
    if (flock(file.get(), LOCK_EX | LOCK_NB) != 0 || fstat(file.get(), &ours) != 0 ||
        stat(partial_.c_str(), &named) != 0 || ours.st_ino != named.st_ino) {
      throw UploadRefused(Status::try_later, name_ + " is already being uploaded");
    }
    const Descriptor finishing(open(draft_.c_str(), O_RDONLY | O_CLOEXEC));
    if ((finishing && flock(finishing.get(), LOCK_SH | LOCK_NB) != 0) || fs::exists(path_)) {
      fs::remove(partial_);
      throw UploadRefused(Status::try_later, name_ + " is already being uploaded");
    }
    if (std::cmp_less(ours.st_size, offset)) {
      throw UploadRefused(Status::try_later,
                          fmt::format("{} has fewer than {} bytes here", name_, offset));
    }
    return file;
  }

  // The question for the size does not tell the file's own. So a draft without content keeps it,
  // and the client is not made to send the file again while it cannot fit.
  void reserve(GuardedFile& file, std::uintmax_t bytes) const {
    try {
      file.reserve(bytes);
    } catch (const NoRoom&) {
      if (!fs::exists(draft_) && std::ofstream(draft_)) fs::resize_file(draft_, bytes);
      throw;
    }
  }

  // A client that is told that all its bytes are here takes the file for delivered. So a part is
  // never as long as its file: it becomes the draft before the last block is written.
  void receive(UploadRequest& request, GuardedFile& file, std::uintmax_t size) const {
    for (;;) {
      const std::uintmax_t left = size - file.size();
      const std::string_view block = left > 0 ? request.next_block() : "";
      if (block.size() >= left) {
        fs::rename(partial_, draft_);
        file.write(block.substr(0, left));
        return;
      }
      if (block.empty()) throw UploadRefused(Status::try_later, name_ + " was cut off");
      file.write(block);
    }
  }

  void give_name() const {
    if (const std::string& mode = project_.options.complete_upload_mode; mode.empty()) {
      make_read_only(draft_);
    } else {
      fs::permissions(draft_, fs::perms{octal_mode(mode)});
    }
    fs::create_directories(path_.parent_path());
    fs::create_hard_link(draft_, path_);
    fs::remove(draft_);
    sync_folder(path_.parent_path());
    // Its job's files may have been deleted while it was on its way.
    if (need_for_(name_) == db::UploadNeed::none) {
      fs::remove(path_);
      throw UploadRefused(Status::give_up, name_ + " is no longer needed");
    }
  }

  const config::Project& project_;
  std::string name_;
  const NeedForUpload& need_for_;
  fs::path path_;
  fs::path partial_;
  fs::path draft_;
};

std::uintmax_t serve_upload(const config::Project& project, UploadRequest& request,
                            const NeedForUpload& need_for) {
  if (fs::exists(project.directory / "stop_upload"))
    throw UploadRefused(Status::try_later, "uploads are stopped for maintenance");
  const std::string name = request.text(request.has_data() ? "name" : "get_file_size");
  if (!request.has_data() && name.empty())
    throw UploadRefused(Status::try_later, "the request is incomplete");
  if (!is_safe_file_name(name))
    throw UploadRefused(Status::give_up, "the file's name is missing or not allowed");
  const Upload upload(project, name, need_for);
  if (!request.has_data()) return upload.size_so_far();
  if (!project.options.ignore_upload_certificates) check_certificate(project, request);
  return upload.store(request);
}

}  // namespace

std::string UploadReply::text() const {
  return xml::parent("data_server_reply",
                     xml::element("status", static_cast<int>(status)) +
                         (status == Status::done ? xml::element("file_size", size)
                                                 : xml::element("message", message)));
}

UploadReply receive_upload(const config::Project& project, const BodyReader& read,
                           const NeedForUpload& need_for) {
  UploadRequest request(read);
  UploadReply reply;
  try {
    reply.size = serve_upload(project, request, need_for);
  } catch (const NoRoom&) {
    reply = {Status::try_later, "the server's disk is full"};
  } catch (const UploadRefused& refusal) {
    reply = {refusal.status, refusal.what()};
  } catch (const std::exception& error) {
    reply = {Status::try_later, "the server cannot store files now", error.what()};
  }
  // A client hears the answer only once it has said everything.
  while (!request.next_block().empty()) {
  }
  return reply;
}

void remove_upload(const config::Project& project, const std::string& name) {
  for (const auto place : {partial_path, draft_path, upload_path}) fs::remove(place(project, name));
  for (const char* start : {".", ""}) fs::remove_all(unpacked_path(project, start + name));
}

}  // namespace allot::project
