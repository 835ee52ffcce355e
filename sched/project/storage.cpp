#include "project/storage.h"

#include <algorithm>
#include <array>
#include <fstream>
#include <memory>
#include <stdexcept>
#include <vector>

#include <fmt/format.h>
#include <openssl/evp.h>
#include <unistd.h>

#include "base/digest.h"
#include "base/text.h"

namespace allot::project {
namespace {

class BlockReader {
 public:
  explicit BlockReader(const fs::path& path, std::size_t start = 0)
      : path_(path), file_(path, std::ios::binary) {
    if (!file_) throw_errno("cannot read " + path.string());
    file_.seekg(static_cast<std::streamoff>(start));
  }

  // Empty at the end.
  std::string_view next() {
    file_.read(buffer_.data(), static_cast<std::streamsize>(buffer_.size()));
    if (file_.bad()) throw_errno("cannot read " + path_.string());
    return {buffer_.data(), static_cast<std::size_t>(file_.gcount())};
  }

 private:
  fs::path path_;
  std::ifstream file_;
  std::vector<char> buffer_ = std::vector<char>(65536);
};

}  // namespace

bool is_safe_file_name(std::string_view name) {
  const auto is_foreign = [](unsigned char c) {
    return c < ' ' || c == 127 || c == '/' || c == '\\';
  };
  return !name.empty() && name.size() <= 240 && name.front() != '.' && !contains(name, "..") &&
         std::ranges::none_of(name, is_foreign);
}

std::string hashed_name(const config::Project& project, const std::string& name) {
  if (!is_safe_file_name(name)) {
    throw std::invalid_argument(fmt::format(R"("{}" cannot be the name of a file)", name));
  }
  const int fanout = project.options.fanout;
  if (fanout == 0) return name;
  return fmt::format("{:x}/{}", std::stoi(md5_hex(name).substr(1, 7), nullptr, 16) % fanout, name);
}

fs::path input_path(const config::Project& project, const std::string& name) {
  return project.directory / project.options.download_dir / hashed_name(project, name);
}

fs::path upload_path(const config::Project& project, const std::string& name) {
  return project.directory / project.options.upload_dir / hashed_name(project, name);
}

std::vector<fs::path> visible_entries(const fs::path& folder) {
  if (!fs::is_directory(folder)) throw std::runtime_error("there is no folder " + folder.string());
  std::vector<fs::path> paths;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (!entry.path().filename().native().starts_with('.')) paths.push_back(entry.path());
  }
  std::ranges::sort(paths);
  return paths;
}

std::string file_md5(const fs::path& path) {
  const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> state(EVP_MD_CTX_new(),
                                                                      EVP_MD_CTX_free);
  if (EVP_DigestInit(state.get(), EVP_md5()) != 1)
    throw std::runtime_error("OpenSSL offers no MD5");
  BlockReader reader(path);
  for (std::string_view block = reader.next(); !block.empty(); block = reader.next()) {
    EVP_DigestUpdate(state.get(), block.data(), block.size());
  }
  std::array<unsigned char, 16> digest{};
  EVP_DigestFinal(state.get(), digest.data(), nullptr);
  return to_hex(digest);
}

bool same_content(const fs::path& a, const fs::path& b, std::size_t skipped) {
  if (fs::file_size(a) != fs::file_size(b)) return false;
  BlockReader first(a, skipped);
  BlockReader second(b, skipped);
  for (std::string_view block = first.next(); !block.empty(); block = first.next()) {
    if (block != second.next()) return false;
  }
  return true;
}

void copy_durably(const fs::path& from, const fs::path& to) {
  BlockReader reader(from);
  fs::create_directories(to.parent_path());
  // No safe name starts with a dot, and a draft that a crash has left is used again.
  const fs::path draft = to.parent_path() / ('.' + to.filename().string());
  const auto require_written = [&](bool done) {
    if (done) return;
    const int cause = errno;
    fs::remove(draft);
    throw std::system_error(cause, std::generic_category(), "cannot write " + to.string());
  };
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(draft.c_str(), "wbe"), std::fclose);
  require_written(file != nullptr);
  for (std::string_view block = reader.next(); !block.empty(); block = reader.next()) {
    require_written(std::fwrite(block.data(), 1, block.size(), file.get()) == block.size());
  }
  require_written(std::fflush(file.get()) == 0 && fdatasync(fileno(file.get())) == 0);
  fs::permissions(draft, world_readable);
  fs::rename(draft, to);
}

}  // namespace allot::project
