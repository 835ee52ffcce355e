#include "project/files/storage.h"

#include <algorithm>
#include <fstream>
#include <stdexcept>
#include <vector>

#include <fmt/format.h>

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

fs::path partial_path(const config::Project& project, const std::string& name) {
  return project.directory / project.options.upload_dir / ".partial" / name;
}

fs::path draft_path(const config::Project& project, const std::string& name) {
  return partial_path(project, '.' + name);
}

fs::path unpacked_path(const config::Project& project, const std::string& name) {
  return project.directory / project.options.upload_dir / ".unpacked" / name;
}

void stream_file(const fs::path& path, const Sink& sink) {
  BlockReader reader(path);
  for (std::string_view block = reader.next(); !block.empty(); block = reader.next()) sink(block);
}

std::string file_md5(const fs::path& path) {
  Md5 digest;
  stream_file(path, [&](std::string_view block) { digest.add(block); });
  return std::move(digest).hex();
}

bool is_read_only(const fs::path& path) {
  return (fs::status(path).permissions() & fs::perms::owner_write) == fs::perms::none;
}

void make_read_only(const fs::path& path) {
  fs::permissions(path, fs::perms::owner_write | fs::perms::group_write | fs::perms::others_write,
                  fs::perm_options::remove);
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

void copy_durably(const config::Project& project, const fs::path& from, const fs::path& to) {
  GuardedFile copy(project, to, Writer::finishing);
  copy.reserve(fs::file_size(from));
  stream_file(from, [&](std::string_view block) { copy.write(block); });
  copy.sync();
  fs::permissions(to, fs::status(from).permissions());
}

void share_file(const config::Project& project, const fs::path& from, const fs::path& to) {
  fs::create_directories(to.parent_path());
  std::error_code no_link;
  fs::create_hard_link(from, to, no_link);
  if (no_link) copy_durably(project, from, to);
}

}  // namespace allot::project
