// The format of a backup: a tar file, compressed by gzip, whose checksum shows that it is whole.
//
// Its members are, in this order:
//
//   allot-backup.json        the format's number, and where the project's movable folders are
//   database.sql.000001 ...  the database's dump, in pieces
//   project/...              the project's folder
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include <sys/stat.h>

#include "base/files.h"

struct archive;
struct gzFile_s;

namespace allot::stack {

inline constexpr int backup_format = 1;
inline constexpr std::string_view manifest_member = "allot-backup.json";
inline constexpr std::string_view dump_members = "database.sql.";
inline constexpr std::string_view project_members = "project/";

struct BackupMember {
  std::string name;
  mode_t mode = S_IFREG | 0600;  // With the type: a file, a folder or a symbolic link.
  std::int64_t size = 0;
  std::time_t modified = 0;
  std::string target;  // Of a link.
};

using BackupStream = std::unique_ptr<gzFile_s, int (*)(gzFile_s*)>;
using BackupArchive = std::unique_ptr<archive, int (*)(archive*)>;

// Every member throws, with `name` in the message.
class BackupWriter {
 public:
  BackupWriter(const Descriptor& file, std::string name);

  // A file's content follows through write(). What is past its size is left out, and what is
  // missing becomes zeros.
  void begin(const BackupMember& member);
  void write(std::string_view bytes);
  void finish();

 private:
  void require(bool done) const;

  std::string name_;
  BackupStream stream_;
  BackupArchive archive_;
};

// Every member throws, saying whether the file is no backup, or one that is cut short or damaged.
class BackupReader {
 public:
  explicit BackupReader(const fs::path& file);

  [[nodiscard]] const std::string& manifest() const { return manifest_; }

  // Nothing at the end, once the whole file has proved sound.
  [[nodiscard]] std::optional<BackupMember> next();
  void read(const std::function<void(std::string_view)>& sink);

  [[noreturn]] void fail() const;

 private:
  fs::path file_;
  std::string block_ = std::string(65536, '\0');
  std::string manifest_;
  BackupStream stream_;
  BackupArchive archive_;
};

}  // namespace allot::stack
