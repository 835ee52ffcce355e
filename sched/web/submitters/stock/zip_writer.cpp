#include "web/submitters/stock/zip_writer.h"

#include <ctime>
#include <stdexcept>

#include <archive.h>
#include <archive_entry.h>

#include "project/files/storage.h"

namespace allot::web::stock {

ZipWriter::ZipWriter(const http::Sink& sink)
    : sink_(sink), archive_(archive_write_new(), archive_write_free) {
  // An exception must not pass through the library.
  const auto pass_on = [](archive* /*handle*/, void* writer, const void* bytes, std::size_t size) {
    auto& self = *static_cast<ZipWriter*>(writer);
    try {
      if (!self.failure_ && !self.is_abandoned_)
        self.sink_({static_cast<const char*>(bytes), size});
    } catch (...) {
      self.failure_ = std::current_exception();
    }
    return static_cast<la_ssize_t>(size);
  };
  require(archive_write_set_format_zip(archive_.get()) == ARCHIVE_OK &&
          archive_write_set_format_option(archive_.get(), "zip", "compression-level", "1") ==
              ARCHIVE_OK &&
          archive_write_set_bytes_in_last_block(archive_.get(), 1) == ARCHIVE_OK &&
          archive_write_open(archive_.get(), this, nullptr, pass_on, nullptr) == ARCHIVE_OK);
}

// Freeing the archive would otherwise complete it.
ZipWriter::~ZipWriter() { is_abandoned_ = true; }

void ZipWriter::add_file(const std::string& name, const fs::path& file) {
  begin(name, fs::file_size(file),
        (fs::status(file).permissions() & fs::perms::owner_exec) != fs::perms::none);
  project::stream_file(file, [&](std::string_view block) { write(block); });
}

void ZipWriter::add_text(const std::string& name, std::string_view text) {
  begin(name, text.size(), false);
  write(text);
}

void ZipWriter::finish() { require(archive_write_close(archive_.get()) == ARCHIVE_OK); }

void ZipWriter::begin(const std::string& name, std::uintmax_t size, bool is_program) {
  const std::unique_ptr<archive_entry, decltype(&archive_entry_free)> entry(archive_entry_new(),
                                                                            archive_entry_free);
  archive_entry_copy_pathname(entry.get(), name.c_str());
  archive_entry_set_mode(entry.get(), AE_IFREG | (is_program ? 0755 : 0644));
  archive_entry_set_size(entry.get(), static_cast<la_int64_t>(size));
  archive_entry_set_mtime(entry.get(), std::time(nullptr), 0);
  require(archive_write_header(archive_.get(), entry.get()) >= ARCHIVE_WARN);
}

void ZipWriter::write(std::string_view bytes) {
  require(archive_write_data(archive_.get(), bytes.data(), bytes.size()) >= 0);
}

void ZipWriter::require(bool done) const {
  if (failure_) std::rethrow_exception(failure_);
  if (done) return;
  const char* cause = archive_error_string(archive_.get());
  throw std::runtime_error(std::string("cannot write a zip file: ") +
                           (cause != nullptr ? cause : ""));
}

}  // namespace allot::web::stock
