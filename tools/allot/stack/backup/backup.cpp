#include "stack/backup/backup.h"

#include <map>
#include <set>
#include <stdexcept>

#include <fcntl.h>
#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <unistd.h>

#include "db/allot/backlog.h"
#include "db/allot/restoration.h"
#include "db/core/lease.h"
#include "project/files/disk.h"
#include "project/files/privacy.h"
#include "project/init.h"
#include "stack/backup/backup_file.h"
#include "stack/backup/dump.h"
#include "stack/client.h"

namespace allot::stack {
namespace {

// A folder whose place is an option, and may be on another disk.
struct MovableFolder {
  std::string option;
  fs::path source;
  fs::path name;  // In the backup.
};

std::vector<MovableFolder> movable_folders(const config::Project& project) {
  const fs::path home = fs::canonical(project.directory);
  const config::Options& options = project.options;
  std::vector<MovableFolder> folders{{"key_dir", options.key_dir, "keys"},
                                     {"download_dir", options.download_dir, "download"},
                                     {"upload_dir", options.upload_dir, "upload"},
                                     {"allot_results_dir", options.results_dir, "results"}};
  for (MovableFolder& folder : folders) {
    const fs::path usual = home / folder.name;
    folder.source = fs::weakly_canonical(home / folder.source);
    if (project::lies_inside(folder.source, home)) {
      folder.name = folder.source.lexically_relative(home);
    } else if (fs::exists(usual) && fs::canonical(usual) != folder.source) {
      folder.name += "_moved";
    }
  }
  return folders;
}

bool is_backup(const fs::path& file) {
  try {
    return fs::is_regular_file(file) && !BackupReader(file).manifest().empty();
  } catch (const std::runtime_error&) {
    return false;
  }
}

// Keeps every release's life cycle from deleting files. Its locks end with the process, so a backup
// that is killed leaves nothing paused.
class FilesStay {
 public:
  FilesStay(db::Connection& connection, const config::Project& project)
      : deletions_(connection, db::deletions_lane, Seconds{60}),
        whole_life_cycle_(connection, life_cycle, Seconds{60}) {
    if (!deletions_ || !whole_life_cycle_)
      throw std::runtime_error("another backup, or `allot delete`, is still running");
    renew();
    folder_ = project::share_folder(project.directory);
  }

  // On a cluster, locks hold only on their own node.
  void renew() {
    if (deletions_.hold(life_cycle)) return;
    throw std::runtime_error(
        "the life cycle runs on another node of the database's cluster, and could delete files "
        "that the backup needs. Make the backup on a server that uses that node");
  }

 private:
  // Under schema 8, which is saved before an upgrade, it is also the one lease of that work.
  static constexpr std::string_view life_cycle = "life_cycle";

  db::Lease deletions_;
  db::Lease whole_life_cycle_;
  Descriptor folder_;
};

void require_fit_place(const config::Project& project, const fs::path& file) {
  if (!fs::is_directory(file.parent_path()))
    throw std::runtime_error("there is no folder " + file.parent_path().string());
  for (const std::string& published : {project.options.download_dir, std::string("html")}) {
    if (project::lies_inside(file, fs::weakly_canonical(project.directory / published)))
      throw std::runtime_error(file.string() + " would be published by the web server");
  }
  if (!fs::exists(file) || is_backup(file) || (fs::is_regular_file(file) && fs::is_empty(file)))
    return;
  throw std::runtime_error(file.string() +
                           " exists, and is not an earlier backup; name a new file");
}

// Removed unless it gets its name.
class BackupDraft {
 public:
  explicit BackupDraft(const fs::path& file)
      : file_(file), path_(file.parent_path() / ('.' + file.filename().string() + ".partial")) {
    std::error_code missing;
    fs::remove(path_, missing);  // A backup that was killed leaves it.
    descriptor_ = Descriptor(open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
    if (!descriptor_) throw_errno("cannot write " + file.string());
  }
  BackupDraft(const BackupDraft&) = delete;
  BackupDraft& operator=(const BackupDraft&) = delete;
  ~BackupDraft() {
    std::error_code named;
    fs::remove(path_, named);
  }

  [[nodiscard]] const fs::path& path() const { return path_; }
  [[nodiscard]] const Descriptor& descriptor() const { return descriptor_; }

  void give_name() const {
    if (fsync(descriptor_.get()) != 0) throw_errno("cannot write " + file_.string());
    fs::rename(path_, file_);
    project::sync_folder(file_.parent_path());
  }

 private:
  fs::path file_;
  fs::path path_;
  Descriptor descriptor_;
};

dev_t disk_of(const fs::path& path) {
  struct stat status{};
  stat(path.c_str(), &status);
  return status.st_dev;
}

class Saving {
 public:
  Saving(const config::Project& project, const fs::path& file, const BackupDraft& draft,
         FilesStay& files_stay)
      : project_(project),
        files_stay_(files_stay),
        file_(file),
        shares_disk_(disk_of(file.parent_path()) == disk_of(project.directory)),
        writer_(draft.descriptor(), file),
        left_out_{file, draft.path()} {}

  void run() {
    const fs::path home = fs::canonical(project_.directory);
    const std::vector<MovableFolder> folders = movable_folders(project_);
    nlohmann::json manifest{{"format", backup_format}, {"release", ALLOT_VERSION}};
    for (const MovableFolder& folder : folders) {
      manifest["folders"][folder.option] = folder.name;
      if (!project::lies_inside(folder.source, home)) left_out_.insert(home / folder.name);
      for (const char* unfinished : {".staging", ".partial", ".unpacked", ".submitters"})
        left_out_.insert(folder.source / unfinished);
    }
    left_out_.insert({home / project::private_database_folder, home / project::database_setup_file,
                      home / "run", home / "config.xml"});
    for (const fs::path& logs : project::log_folders(home)) left_out_.insert(logs);
    for (const fs::path& place : {home, file_.parent_path()}) {
      if (place != home && !project::lies_inside(place, home)) continue;
      for (const fs::directory_entry& entry : fs::directory_iterator(place)) {
        if (is_backup(entry)) left_out_.insert(entry);
      }
    }

    add_text(std::string(manifest_member), manifest.dump(2));
    add_database();
    const fs::path top = project_members;
    add_text(top / "config.xml", project_.config);  // It may be a link.
    add_contents(home, top);
    for (const fs::path note : {client_count_note, project::closed_downloads_note})
      add(home / note, top / note);
    for (const MovableFolder& folder : folders) {
      if (!project::lies_inside(folder.source, home)) add(folder.source, top / folder.name);
    }
    writer_.finish();
  }

 private:
  void write(std::string_view bytes) {
    files_stay_.renew();
    constexpr std::size_t between_checks = 1U << 20U;
    if (unchecked_ += bytes.size(); shares_disk_ && unchecked_ >= between_checks) {
      unchecked_ = 0;
      // With less than this, the project would be about to stop sending work.
      const double needed = 2 * project_.options.disk_reserve.value;
      if (!has_free_space(file_.parent_path(), needed)) {
        throw std::runtime_error(
            fmt::format("the disk has no room for {}, since the project needs {:.0f} MB of it "
                        "free; put the backup on another disk",
                        file_.string(), needed / 1e6));
      }
    }
    writer_.write(bytes);
  }

  void add_text(const std::string& name, std::string_view text) {
    writer_.begin({.name = name, .size = std::ssize(text), .modified = std::time(nullptr)});
    write(text);
  }

  // A member's size comes before its content, so the dump goes in pieces that fit in memory.
  void add_database() {
    constexpr std::size_t piece_size = 8U << 20U;
    std::string piece;
    int pieces = 0;
    const auto add_piece = [&] {
      add_text(fmt::format("{}{:06}", dump_members, ++pieces), piece);
      piece.clear();
    };
    dump_database(project_.options.database, [&](std::string_view bytes) {
      piece += bytes;
      if (piece.size() >= piece_size) add_piece();
    });
    add_piece();
  }

  // What vanishes meanwhile is a draft, which the saved database knows nothing of.
  static void require_vanished(const fs::path& path, int error) {
    if (error != ENOENT && error != ENOTDIR)
      throw std::system_error(error, std::generic_category(), "cannot read " + path.string());
  }

  void add_contents(const fs::path& folder, const fs::path& name) {  // NOLINT(misc-no-recursion)
    std::error_code error;
    std::set<fs::path> entries;
    for (fs::directory_iterator at(folder, error); !error && at != fs::directory_iterator();
         at.increment(error))
      entries.insert(at->path().filename());
    if (error) require_vanished(folder, error.value());
    for (const fs::path& entry : entries) {
      if (entry != "lost+found" && !left_out_.contains(folder / entry))
        add(folder / entry, name / entry);
    }
  }

  void add(const fs::path& path, const fs::path& name) {  // NOLINT(misc-no-recursion)
    struct stat status{};
    if (lstat(path.c_str(), &status) != 0) {
      require_vanished(path, errno);
    } else if (S_ISREG(status.st_mode)) {
      add_file(path, name);
    } else if (S_ISDIR(status.st_mode)) {
      writer_.begin({name, status.st_mode, 0, status.st_mtime});
      add_contents(path, name);
    } else if (S_ISLNK(status.st_mode)) {
      std::error_code vanished;
      const fs::path target = fs::read_symlink(path, vanished);
      if (!vanished) writer_.begin({name, status.st_mode, 0, status.st_mtime, target});
    }
  }

  void add_file(const fs::path& path, const fs::path& name) {
    const Descriptor file(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
    struct stat status{};
    if (!file || fstat(file.get(), &status) != 0) {
      require_vanished(path, errno);
      return;
    }
    writer_.begin({name, status.st_mode, status.st_size, status.st_mtime});
    for (off_t left = status.st_size; left > 0;) {
      const ssize_t count = read(file.get(), block_.data(), block_.size());
      if (count < 0) throw_errno("cannot read " + path.string());
      if (count == 0) return;
      write({block_.data(), static_cast<std::size_t>(count)});
      left -= count;
    }
  }

  const config::Project& project_;
  FilesStay& files_stay_;
  fs::path file_;
  bool shares_disk_;
  BackupWriter writer_;
  std::set<fs::path> left_out_;
  std::string block_ = std::string(65536, '\0');
  std::size_t unchecked_ = SIZE_MAX / 2;  // So that the first write is checked.
};

}  // namespace

void make_backup(db::Connection& connection, const config::Project& project, const fs::path& file) {
  const fs::path target = fs::weakly_canonical(fs::absolute(file));
  require_fit_place(project, target);
  FilesStay files_stay(connection, project);

  const BackupDraft draft(target);
  Saving(project, target, draft, files_stay).run();
  files_stay.renew();
  // This throws if the session has ended meanwhile, and its lease with it.
  std::ignore = db::has_tables(connection);
  draft.give_name();
}

}  // namespace allot::stack
