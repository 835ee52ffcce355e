#include "project/uploads.h"

#include <charconv>
#include <cmath>
#include <utility>
#include <vector>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "base/xml.h"
#include "project/keys.h"
#include "project/storage.h"
#include "project/templates.h"

namespace allot::project {
namespace {

using Status = UploadReply::Status;
using BodyReader = std::function<std::size_t(std::span<char>)>;

constexpr std::size_t longest_upload_header = 8192;

// The database is often on the same disk, and must not be starved by uploads.
constexpr std::uintmax_t disk_reserve = 100'000'000;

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

fs::path place_for(const config::Project& project, const std::string& name) {
  if (!is_safe_file_name(name))
    throw UploadRefused(Status::give_up, "the file's name is missing or not allowed");
  return upload_path(project, name);
}

mode_t octal_mode(const std::string& text) {
  mode_t mode = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), mode, 8);
  if (error != std::errc{} || *end != '\0' || mode > 0777) {
    throw std::runtime_error(
        fmt::format(R"(config.xml: "{}" is not an octal mode for an upload)", text));
  }
  return mode;
}

void check_permit(const config::Project& project, const UploadRequest& request) {
  const std::string name = request.text("name");
  const std::uintmax_t limit = request.bytes("max_nbytes");
  if (!is_signed(upload_permit(name, Bytes{static_cast<double>(limit)}),
                 request.text("xml_signature"), read_file(project.key_file("upload_public")))) {
    throw UploadRefused(Status::give_up, name + " has no valid signature");
  }
  if (const std::uintmax_t size = request.bytes("nbytes"); size > limit) {
    throw UploadRefused(Status::give_up,
                        fmt::format("{} has {} bytes, and its limit is {}", name, size, limit));
  }
}

void write_upload(UploadRequest& request, int file, std::uintmax_t from, std::uintmax_t size,
                  const fs::path& path) {
  std::string_view block;
  while (from < size) {
    if (block.empty()) block = request.next_block();
    if (block.empty())
      throw UploadRefused(Status::try_later, path.filename().string() + " was cut off");
    const ssize_t written =
        pwrite(file, block.data(), std::min<std::uintmax_t>(block.size(), size - from),
               static_cast<off_t>(from));
    if (written < 0) throw_errno("cannot write " + path.string());
    block.remove_prefix(static_cast<std::size_t>(written));
    from += static_cast<std::uintmax_t>(written);
  }
  if (fdatasync(file) != 0) throw_errno("cannot write " + path.string());
}

void store_upload(const config::Project& project, UploadRequest& request) {
  const config::Options& options = project.options;
  const fs::path path = place_for(project, request.text("name"));
  if (!options.ignore_upload_certificates) check_permit(project, request);
  const std::uintmax_t size = request.bytes("nbytes");
  const std::uintmax_t offset =
      request.text("offset").empty() ? 0 : std::min(size, request.bytes("offset"));

  // A read-only file is complete, or has been judged.
  if (fs::exists(path) &&
      (fs::status(path).permissions() & fs::perms::owner_write) == fs::perms::none)
    return;
  fs::create_directories(path.parent_path());
  if (fs::space(path.parent_path()).available < size - offset + disk_reserve) {
    throw UploadRefused(Status::try_later, "the server's disk is full");
  }
  const Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC,
                             octal_mode(options.partial_upload_mode)));
  if (!file) throw_errno("cannot write " + path.string());
  if (flock(file.get(), LOCK_EX | LOCK_NB) != 0) {
    throw UploadRefused(Status::try_later, path.filename().string() + " is already being uploaded");
  }
  if (fs::file_size(path) < offset) {
    throw UploadRefused(Status::try_later, fmt::format("{} has fewer than {} bytes here",
                                                       path.filename().string(), offset));
  }
  fs::resize_file(path, offset);
  write_upload(request, file.get(), offset, size, path);
  if (!options.complete_upload_mode.empty())
    fchmod(file.get(), octal_mode(options.complete_upload_mode));
}

}  // namespace

std::string UploadReply::text() const {
  return fmt::format("<data_server_reply>\n    <status>{}</status>\n    {}\n</data_server_reply>\n",
                     static_cast<int>(status),
                     status == Status::done
                         ? fmt::format("<file_size>{}</file_size>", size)
                         : fmt::format("<message>{}</message>", xml::escape(message)));
}

UploadReply receive_upload(const config::Project& project, const BodyReader& read) {
  UploadRequest request(read);
  UploadReply reply;
  try {
    if (fs::exists(project.directory / "stop_upload"))
      throw UploadRefused(Status::try_later, "uploads are stopped for maintenance");
    const std::string name = request.text(request.has_data() ? "name" : "get_file_size");
    if (request.has_data()) {
      store_upload(project, request);
    } else if (name.empty()) {
      throw UploadRefused(Status::try_later, "the request is incomplete");
    }
    const fs::path path = place_for(project, name);
    reply.size = fs::exists(path) ? fs::file_size(path) : 0;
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

}  // namespace allot::project
