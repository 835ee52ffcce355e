#include "base/files.h"

#include <cerrno>
#include <fstream>
#include <sstream>
#include <system_error>
#include <utility>

#include <sys/resource.h>
#include <unistd.h>

namespace allot {

void throw_errno(const std::string& what) {
  throw std::system_error(errno, std::generic_category(), what);
}

std::string read_file(const fs::path& path) {
  const std::ifstream file(path, std::ios::binary);
  if (fs::is_directory(path)) errno = EISDIR;
  if (!file || fs::is_directory(path)) throw_errno("cannot read " + path.string());
  std::ostringstream content;
  content << file.rdbuf();
  return std::move(content).str();
}

void write_file(const fs::path& path, std::string_view content, fs::perms mode) {
  if (path.has_parent_path()) fs::create_directories(path.parent_path());
  std::string draft = path.string() + ".XXXXXX";
  if (!Descriptor(mkstemp(draft.data()))) throw_errno("cannot write " + path.string());
  std::ofstream file(draft, std::ios::binary);
  if (!(file << content << std::flush)) {
    const int cause = errno;
    fs::remove(draft);
    throw std::system_error(cause, std::generic_category(), "cannot write " + path.string());
  }
  fs::permissions(draft, mode);
  fs::rename(draft, path);
}

bool has_free_space(fs::path path, double bytes) {
  for (;; path = path.parent_path()) {
    std::error_code missing;
    const fs::space_info space = fs::space(path, missing);
    if (!missing) return static_cast<double>(space.available) >= bytes;
    if (!path.has_relative_path()) return true;
  }
}

void raise_descriptor_limit() {
  rlimit descriptors{};
  getrlimit(RLIMIT_NOFILE, &descriptors);
  descriptors.rlim_cur = descriptors.rlim_max;
  setrlimit(RLIMIT_NOFILE, &descriptors);
}

Descriptor& Descriptor::operator=(Descriptor&& other) noexcept {
  std::swap(fd_, other.fd_);
  return *this;
}

Descriptor::~Descriptor() {
  if (fd_ >= 0) close(fd_);
}

int Descriptor::release() { return std::exchange(fd_, -1); }

}  // namespace allot
