#include <array>
#include <fstream>
#include <map>
#include <sstream>
#include <stdexcept>

#include <fcntl.h>
#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <pugixml.hpp>

#include "base/text.h"
#include "db/allot/restoration.h"
#include "project/files/disk.h"
#include "project/files/privacy.h"
#include "project/init.h"
#include "stack/backup/backup.h"
#include "stack/backup/backup_file.h"
#include "stack/backup/dump.h"
#include "stack/mariadb.h"
#include "stack/network.h"

namespace allot::stack {
namespace {

using OptionValues = std::map<std::string, std::string>;

// Inside the new folder, until all is done. The next attempt clears away what a killed one left.
constexpr const char* workplace_name = ".restoring";

// For a new MariaDB's own files, with some to spare.
constexpr double room_for_database = 3e8;

void require_room(const fs::path& folder, double bytes) {
  if (has_free_space(folder, bytes)) return;
  throw std::runtime_error(fmt::format(
      "the disk has no room for the project in {}; at least {:.0f} MB more must be free",
      folder.string(), bytes / 1e6));
}

void require_empty(const fs::path& folder) {
  if (!fs::exists(folder)) return;
  if (!fs::is_directory(folder)) throw std::runtime_error(folder.string() + " is not a folder");
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const fs::path name = entry.path().filename();
    if (name == workplace_name || name == "lost+found") continue;
    throw std::runtime_error(fmt::format("{} is not empty: it holds {}. Restore into a new folder",
                                         folder.string(), printable(name)));
  }
}

void require_no_tables(const DatabaseLogin& login) {
  try {
    db::Connection connection(login);
    if (!db::has_tables(connection)) return;
  } catch (const db::Error& error) {
    throw std::runtime_error(fmt::format("cannot reach the database: {}", error.what()));
  }
  throw std::runtime_error("the database " + login.name + " has tables already; name an empty one");
}

// Sets those options, or removes them if their value is empty. All else stays as it is written.
std::string with_options(const std::string& config, const OptionValues& values) {
  pugi::xml_document document;
  const auto parsed =
      document.load_string(config.c_str(), pugi::parse_full | pugi::parse_ws_pcdata);
  pugi::xml_node options = document.child("boinc").child("config");
  if (!parsed || !options) throw std::runtime_error("the backup's config.xml cannot be read");
  for (const auto& [name, value] : values) {
    bool is_set = false;
    for (const pugi::xml_node option :
         std::vector<pugi::xml_node>(options.begin(), options.end())) {
      if (lower(option.name()) != name) continue;
      is_set = value.empty() ? options.remove_child(option) : option.text().set(value.c_str());
    }
    if (!is_set && !value.empty()) options.append_child(name.c_str()).text().set(value.c_str());
  }
  std::ostringstream text;
  document.save(text, "", pugi::format_raw | pugi::format_no_declaration);
  return text.str() + '\n';
}

class Restoration {
 public:
  Restoration(BackupReader& backup, const fs::path& folder)
      : backup_(backup),
        folder_(folder),
        workplace_(folder / workplace_name),
        draft_(workplace_ / "project"),
        dump_(workplace_ / "database.sql") {}

  void run(const std::optional<DatabaseLogin>& own_database) {
    OptionValues options = read_places();
    fs::create_directories(draft_);
    fs::permissions(workplace_, fs::perms::owner_all);
    unpack();

    const DatabaseLogin login = own_database.value_or(project::private_login(free_port()));
    options.insert({{"db_host", login.host},
                    {"db_name", login.name},
                    {"db_user", login.user},
                    {"db_passwd", login.password},
                    {"allot_db_fallback_hosts", ""},
                    {"allot_db_tls_ca", ""},
                    {"allot_db_tls_cert", ""},
                    {"allot_db_tls_key", ""}});
    const std::string config = with_options(read_file(draft_ / "config.xml"), options);
    fs::remove(draft_ / "config.xml");
    {
      std::optional<Process> server;
      if (!own_database) server.emplace(start_private_database(login));
      load_database(login, dump_);
      drop_later_uploads(login);
    }
    project::sync_disk(folder_);
    for (const fs::path& entry : std::vector<fs::path>(fs::directory_iterator(draft_), {}))
      fs::rename(entry, folder_ / entry.filename());
    write_file(folder_ / "config.xml", config, owner_only);  // Only now is it a project.
    fs::remove_all(workplace_);
    project::sync_disk(folder_);
  }

 private:
  [[nodiscard]] fs::path place_of(const fs::path& name) const {
    const fs::path path = (draft_ / name).lexically_normal();
    if (!project::lies_inside(path, draft_)) backup_.fail();
    return path.has_filename() ? path : path.parent_path();
  }

  // The stock programs need full paths.
  OptionValues read_places() {
    OptionValues places;
    try {
      const auto manifest = nlohmann::json::parse(backup_.manifest());
      if (manifest.at("format") != backup_format) {
        throw std::runtime_error(
            fmt::format("this backup needs release {} of Allot, or a later one",
                        printable(manifest.at("release"))));
      }
      const auto name_of = [&](const char* option) {
        return place_of(manifest.at("folders").at(option).get<std::string>())
            .lexically_relative(draft_);
      };
      for (const char* option : {"key_dir", "download_dir", "upload_dir"})
        places[option] = folder_ / name_of(option);
      const fs::path results = name_of("allot_results_dir");
      places["allot_results_dir"] = results == "results" ? "" : results;
      uploads_ = draft_ / name_of("upload_dir");
    } catch (const nlohmann::json::exception&) {
      backup_.fail();
    }
    return places;
  }

  void append_content(const BackupMember& member, const fs::path& path) {
    require_room(folder_, static_cast<double>(member.size) + room_for_database);
    std::ofstream file(path, std::ios::binary | std::ios::app);
    backup_.read([&](std::string_view bytes) {
      if (!(file << bytes)) throw_errno("cannot write " + path.string());
    });
    if (!file.flush()) throw_errno("cannot write " + path.string());
  }

  // Links are made last, and never below one another, so that nothing is written through one.
  void unpack() {
    std::map<fs::path, std::string> links;
    while (const auto member = backup_.next()) {
      if (member->name.starts_with(dump_members)) {
        append_content(*member, dump_);
        continue;
      }
      if (!member->name.starts_with(project_members)) backup_.fail();
      const fs::path path = place_of(member->name.substr(project_members.size()));
      const fs::perms mode = fs::perms{member->mode} & fs::perms::all;
      fs::create_directories(path.parent_path());
      if (S_ISLNK(member->mode)) {
        links[path] = member->target;
      } else if (S_ISDIR(member->mode)) {
        fs::create_directory(path);
        fs::permissions(path, mode | fs::perms::owner_all);
      } else {
        fs::remove(path);
        append_content(*member, path);
        fs::permissions(path, mode);
        const std::array times{timespec{member->modified}, timespec{member->modified}};
        utimensat(AT_FDCWD, path.c_str(), times.data(), 0);
      }
    }
    for (const auto& [path, target] : links) fs::create_symlink(target, path);
  }

  // Tables with their indexes take more room than their dump.
  [[nodiscard]] Process start_private_database(const DatabaseLogin& login) const {
    require_room(folder_, (2 * static_cast<double>(fs::file_size(dump_))) + room_for_database);
    const fs::path data = draft_ / project::private_database_folder;
    fs::remove_all(data);
    fs::create_directory(data);
    fs::permissions(data, fs::perms::owner_all);
    return start({.folder = data, .log = workplace_ / "mariadb.out", .login = login});
  }

  // A task that was sent after the dump goes out again, and its new host's files must find their
  // names free.
  void drop_later_uploads(const DatabaseLogin& login) const {
    db::Connection connection(login, Seconds{3600});
    if (!fs::is_directory(fs::symlink_status(uploads_))) return;
    std::vector<fs::path> later;
    for (fs::recursive_directory_iterator at(uploads_), end; at != end; ++at) {
      if (at.depth() > 0) at.disable_recursion_pending();
      if (at->is_regular_file() && db::is_output_of_unsent_task(connection, at->path().filename()))
        later.push_back(*at);
    }
    for (const fs::path& file : later) fs::remove(file);
  }

  BackupReader& backup_;
  fs::path folder_;
  fs::path workplace_;
  fs::path draft_;
  fs::path dump_;
  fs::path uploads_;
};

}  // namespace

void restore_backup(const fs::path& file, const fs::path& folder,
                    const std::optional<DatabaseLogin>& own_database) {
  BackupReader backup(file);
  require_empty(folder);
  if (own_database) require_no_tables(*own_database);
  const bool is_new = fs::create_directories(folder);
  const fs::path home = fs::canonical(folder);
  const Descriptor alone = project::lock_folder(home);
  require_empty(home);  // Another restore may have had the lock.
  fs::remove_all(home / workplace_name);
  try {
    Restoration(backup, home).run(own_database);
  } catch (const std::exception&) {
    std::error_code ignored;
    for (const fs::path& entry : std::vector<fs::path>(fs::directory_iterator(home), {})) {
      if (entry.filename() != "lost+found") fs::remove_all(entry, ignored);
    }
    if (is_new) fs::remove(home, ignored);
    throw;
  }
}

}  // namespace allot::stack
