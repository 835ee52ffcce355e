#pragma once

#include <exception>
#include <memory>
#include <string>

#include "base/files.h"
#include "base/http.h"

struct archive;

namespace allot::web::stock {

// Passes a zip file on as it is made, and keeps only its list of names. Every member may throw.
class ZipWriter {
 public:
  explicit ZipWriter(const http::Sink& sink);
  ZipWriter(const ZipWriter&) = delete;
  ZipWriter& operator=(const ZipWriter&) = delete;
  ~ZipWriter();

  void add_file(const std::string& name, const fs::path& file);
  void add_text(const std::string& name, std::string_view text);

  // Without this, no reader takes what has been passed on for a whole archive.
  void finish();

 private:
  void begin(const std::string& name, std::uintmax_t size, bool is_program);
  void write(std::string_view bytes);
  void require(bool done) const;

  const http::Sink& sink_;
  std::exception_ptr failure_;
  bool is_abandoned_ = false;
  std::unique_ptr<archive, int (*)(archive*)> archive_;
};

}  // namespace allot::web::stock
