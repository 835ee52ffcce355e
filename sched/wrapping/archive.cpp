#include "wrapping/archive.h"

#include <algorithm>
#include <exception>
#include <fstream>

#include <archive.h>
#include <archive_entry.h>
#include <fnmatch.h>

namespace allot::wrapping {
namespace {

constexpr const char* archive_mark = ".allot-archive";
constexpr std::size_t archive_block = 65536;
constexpr std::size_t longest_member_path = 1024;

std::string error_of(archive* handle) {
  const char* text = archive_error_string(handle);
  return text != nullptr ? text : "it is damaged";
}

bool is_member_path(const std::string& path) {
  const auto is_name = [](const fs::path& part) {
    return !part.empty() && part != "." && part != ".." && part != "/" &&
           part.native().size() <= NAME_MAX;
  };
  const fs::path parts(path);
  return !path.empty() && path.size() <= longest_member_path &&
         path.find("//") == std::string::npos && std::ranges::all_of(parts, is_name);
}

// A loop of links ends when the system refuses to follow more of them.
// NOLINTNEXTLINE(misc-no-recursion): no deeper than the longest path allows.
void add_tree(const fs::path& root, const fs::path& path, std::set<std::string>& paths) {
  const fs::file_status status = fs::status(root / path);
  if (!path.empty()) {
    if (!is_member_path(path)) throw std::runtime_error("this path is too long: " + path.string());
    paths.insert(path);
  }
  if (fs::is_directory(status)) {
    for (const fs::directory_entry& entry : fs::directory_iterator(root / path))
      add_tree(root, path / entry.path().filename(), paths);
  } else if (!fs::is_regular_file(status)) {
    throw std::runtime_error((root / path).string() + " is neither a file nor a folder");
  }
}

bool matches_name(const fs::path& pattern, const fs::path& name) {
  return pattern == name || fnmatch(pattern.c_str(), name.c_str(), FNM_PERIOD) == 0;
}

class ArchiveWriter {
 public:
  explicit ArchiveWriter(const Sink& sink) : sink_(sink) {
    require(archive_write_set_format_gnutar(archive_.get()) == ARCHIVE_OK &&
            archive_write_set_bytes_in_last_block(archive_.get(), 1) == ARCHIVE_OK &&
            archive_write_open(archive_.get(), this, nullptr, pass_on, nullptr) == ARCHIVE_OK);
    begin(archive_mark, AE_IFREG | 0644, 0);
  }

  void add(const fs::path& source, const std::string& name) {
    const fs::file_status status = fs::status(source);
    if (fs::is_directory(status)) {
      begin(name, AE_IFDIR | 0755, 0);
      return;
    }
    const bool executable = (status.permissions() & fs::perms::owner_exec) != fs::perms::none;
    const std::uintmax_t size = fs::file_size(source);
    begin(name, AE_IFREG | (executable ? 0755 : 0644), size);
    std::ifstream file(source, std::ios::binary);
    for (std::uintmax_t left = size; left > 0;) {
      const std::size_t count = std::min<std::uintmax_t>(left, block_.size());
      if (!file.read(block_.data(), static_cast<std::streamsize>(count)))
        throw std::runtime_error("cannot read " + source.string());
      require(archive_write_data(archive_.get(), block_.data(), count) >= 0);
      left -= count;
    }
  }

  void finish() { require(archive_write_close(archive_.get()) == ARCHIVE_OK); }

 private:
  // An exception must not pass through the library.
  static la_ssize_t pass_on(archive* /*handle*/, void* writer, const void* bytes,
                            std::size_t size) {
    auto& self = *static_cast<ArchiveWriter*>(writer);
    try {
      if (!self.failure_) self.sink_({static_cast<const char*>(bytes), size});
    } catch (...) {
      self.failure_ = std::current_exception();
    }
    return static_cast<la_ssize_t>(size);
  }

  void begin(const std::string& name, mode_t mode, std::uintmax_t size) {
    const std::unique_ptr<archive_entry, decltype(&archive_entry_free)> entry(archive_entry_new(),
                                                                              archive_entry_free);
    archive_entry_copy_pathname(entry.get(), name.c_str());
    archive_entry_set_mode(entry.get(), mode);
    archive_entry_set_size(entry.get(), static_cast<la_int64_t>(size));
    require(archive_write_header(archive_.get(), entry.get()) == ARCHIVE_OK);
  }

  void require(bool done) {
    if (failure_) std::rethrow_exception(failure_);
    if (!done) throw std::runtime_error("cannot pack a folder: " + error_of(archive_.get()));
  }

  const Sink& sink_;
  std::exception_ptr failure_;
  std::vector<char> block_ = std::vector<char>(archive_block);
  std::unique_ptr<archive, int (*)(archive*)> archive_{archive_write_new(), archive_write_free};
};

}  // namespace

std::vector<std::string> tree_of(const fs::path& folder) {
  std::set<std::string> paths;
  add_tree(folder, {}, paths);
  return {paths.begin(), paths.end()};
}

bool is_pattern(std::string_view output) {
  return output.find_first_of("*?[") != std::string_view::npos;
}

bool belongs_to(const std::string& output, const std::string& path) {
  const fs::path wanted(output);
  const fs::path parts(path);
  return output == "." || std::ranges::mismatch(wanted, parts, matches_name).in1 == wanted.end();
}

std::vector<std::string> select_output(const fs::path& root, const std::string& output) {
  if (output == ".") return tree_of(root);
  std::vector<fs::path> found{{}};
  for (const fs::path& part : fs::path(output)) {
    std::vector<fs::path> below;
    for (const fs::path& folder : found) {
      if (!fs::is_directory(root / folder)) continue;
      for (const fs::directory_entry& entry : fs::directory_iterator(root / folder)) {
        if (matches_name(part, entry.path().filename()))
          below.push_back(folder / entry.path().filename());
      }
    }
    found = below;
  }
  std::set<std::string> paths;
  for (const fs::path& match : found) {
    add_tree(root, match, paths);
    for (fs::path above = match.parent_path(); !above.empty(); above = above.parent_path())
      paths.insert(above);
  }
  return {paths.begin(), paths.end()};
}

void pack(const fs::path& root, const std::vector<std::string>& paths, const Sink& sink) {
  ArchiveWriter writer(sink);
  for (const std::string& path : paths) writer.add(root / path, path);
  writer.finish();
}

bool is_archive(const fs::path& file) {
  const std::string mark = std::string(archive_mark) + '\0';
  std::string start(mark.size(), '?');
  std::ifstream(file, std::ios::binary).read(start.data(), std::ssize(start));
  return start == mark;
}

ArchiveReader::ArchiveReader(const fs::path& file)
    : archive_(archive_read_new(), archive_read_free), bytes_left_(fs::file_size(file)) {
  archive_entry* mark = nullptr;
  if (archive_read_support_format_tar(archive_.get()) != ARCHIVE_OK ||
      archive_read_open_filename(archive_.get(), file.c_str(), archive_block) != ARCHIVE_OK ||
      archive_read_next_header(archive_.get(), &mark) != ARCHIVE_OK) {
    throw BadArchive(error_of(archive_.get()));
  }
}

std::optional<ArchiveReader::Member> ArchiveReader::next() {
  archive_entry* entry = nullptr;
  const int status = archive_read_next_header(archive_.get(), &entry);
  if (status == ARCHIVE_EOF) return std::nullopt;
  if (status != ARCHIVE_OK || archive_entry_pathname(entry) == nullptr)
    throw BadArchive(error_of(archive_.get()));

  Member member{archive_entry_pathname(entry), archive_entry_filetype(entry) == AE_IFDIR,
                (archive_entry_perm(entry) & S_IXUSR) != 0,
                static_cast<std::uintmax_t>(archive_entry_size(entry))};
  if (member.is_folder && member.path.ends_with('/')) member.path.pop_back();
  const bool is_file = archive_entry_filetype(entry) == AE_IFREG &&
                       archive_entry_hardlink(entry) == nullptr &&
                       archive_entry_sparse_count(entry) == 0;
  if (!is_file && !member.is_folder) throw BadArchive("it holds more than files and folders");
  if (!is_member_path(member.path) || !folders_.contains(fs::path(member.path).parent_path()) ||
      !seen_.insert(member.path).second) {
    throw BadArchive("it holds a path that is out of place");
  }
  if (member.size > bytes_left_) throw BadArchive("it claims more bytes than it has");
  bytes_left_ -= member.size;
  if (member.is_folder) folders_.insert(member.path);
  return member;
}

void ArchiveReader::read(const Sink& sink) {
  for (;;) {
    const void* bytes = nullptr;
    std::size_t size = 0;
    la_int64_t offset = 0;
    const int status = archive_read_data_block(archive_.get(), &bytes, &size, &offset);
    if (status == ARCHIVE_EOF) return;
    if (status != ARCHIVE_OK) throw BadArchive(error_of(archive_.get()));
    sink({static_cast<const char*>(bytes), size});
  }
}

}  // namespace allot::wrapping
