#include "stack/backup/backup_file.h"

#include <array>
#include <stdexcept>
#include <utility>

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <zlib.h>

namespace allot::stack {

BackupWriter::BackupWriter(const Descriptor& file, std::string name)
    : name_(std::move(name)),
      // The quickest level, since the project goes on running.
      stream_(gzdopen(fcntl(file.get(), F_DUPFD_CLOEXEC, 0), "wb1"), gzclose),
      archive_(archive_write_new(), archive_write_free) {
  const auto compress = [](archive* self, void* stream, const void* bytes, std::size_t size) {
    if (gzfwrite(bytes, 1, size, static_cast<gzFile>(stream)) == size)
      return static_cast<la_ssize_t>(size);
    archive_set_error(self, errno, "cannot write");
    return la_ssize_t{-1};
  };
  if (!stream_) throw_errno("cannot write " + name_);
  require(archive_write_set_format_gnutar(archive_.get()) == ARCHIVE_OK &&
          archive_write_open(archive_.get(), stream_.get(), nullptr, compress, nullptr) ==
              ARCHIVE_OK);
}

void BackupWriter::begin(const BackupMember& member) {
  const std::unique_ptr<archive_entry, decltype(&archive_entry_free)> entry(archive_entry_new(),
                                                                            archive_entry_free);
  archive_entry_copy_pathname(entry.get(), member.name.c_str());
  archive_entry_set_mode(entry.get(), member.mode);
  archive_entry_set_size(entry.get(), member.size);
  archive_entry_set_mtime(entry.get(), member.modified, 0);
  if (S_ISLNK(member.mode)) archive_entry_copy_symlink(entry.get(), member.target.c_str());
  require(archive_write_header(archive_.get(), entry.get()) == ARCHIVE_OK);
}

void BackupWriter::write(std::string_view bytes) {
  require(archive_write_data(archive_.get(), bytes.data(), bytes.size()) >= 0);
}

void BackupWriter::finish() {
  require(archive_write_close(archive_.get()) == ARCHIVE_OK);
  if (gzclose(stream_.release()) != Z_OK) throw_errno("cannot write " + name_);
}

void BackupWriter::require(bool done) const {
  if (done) return;
  throw std::system_error(archive_errno(archive_.get()), std::generic_category(),
                          "cannot write " + name_);
}

BackupReader::BackupReader(const fs::path& file)
    : file_(file),
      stream_(gzopen(file.c_str(), "rbe"), gzclose),
      archive_(archive_read_new(), archive_read_free) {
  if (!stream_) throw_errno("cannot read " + file.string());
  const auto expand = [](archive* /*self*/, void* context, const void** bytes) -> la_ssize_t {
    auto* reader = static_cast<BackupReader*>(context);
    *bytes = reader->block_.data();
    return gzread(reader->stream_.get(), reader->block_.data(),
                  static_cast<unsigned>(reader->block_.size()));
  };
  archive_read_support_format_tar(archive_.get());
  if (gzdirect(stream_.get()) != 0 ||
      archive_read_open(archive_.get(), this, nullptr, expand, nullptr) != ARCHIVE_OK)
    fail();
  constexpr std::int64_t longest_manifest = 65536;
  const auto first = next();
  if (!first || first->name != manifest_member || first->size > longest_manifest) fail();
  read([&](std::string_view bytes) { manifest_ += bytes; });
}

std::optional<BackupMember> BackupReader::next() {
  archive_entry* entry = nullptr;
  const int status = archive_read_next_header(archive_.get(), &entry);
  if (status == ARCHIVE_EOF) {
    // zlib compares the checksum when it reaches the end.
    while (gzread(stream_.get(), block_.data(), static_cast<unsigned>(block_.size())) > 0) {
    }
    int error = Z_OK;
    gzerror(stream_.get(), &error);
    if (error != Z_OK) fail();
    return std::nullopt;
  }
  if (status != ARCHIVE_OK || archive_entry_pathname(entry) == nullptr) fail();
  const char* target = archive_entry_symlink(entry);
  return BackupMember{archive_entry_pathname(entry), archive_entry_mode(entry),
                      archive_entry_size(entry), archive_entry_mtime(entry),
                      target != nullptr ? target : ""};
}

void BackupReader::read(const std::function<void(std::string_view)>& sink) {
  std::array<char, 65536> bytes;  // NOLINT(*-member-init): filled before it is read.
  for (;;) {
    const la_ssize_t count = archive_read_data(archive_.get(), bytes.data(), bytes.size());
    if (count < 0) fail();
    if (count == 0) return;
    sink({bytes.data(), static_cast<std::size_t>(count)});
  }
}

void BackupReader::fail() const {
  int error = Z_OK;
  gzerror(stream_.get(), &error);
  if (error == Z_ERRNO) throw_errno("cannot read " + file_.string());
  std::string_view fault = "is damaged";
  if (error == Z_BUF_ERROR) fault = "is cut short; copy it again, or take another backup";
  if (error == Z_OK && manifest_.empty()) fault = "is not a file that `allot backup` has made";
  throw std::runtime_error(fmt::format("{} {}", file_.string(), fault));
}

}  // namespace allot::stack
