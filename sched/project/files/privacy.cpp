#include "project/files/privacy.h"

#include <sys/stat.h>
#include <unistd.h>

#include "project/init.h"

namespace allot::project {
namespace {

bool is_made_by_allot(const config::Project& project) {
  const fs::path& directory = project.directory;
  return fs::exists(directory / private_database_folder) ||
         fs::exists(directory / database_setup_file) ||
         (project.options.life_cycle && !project.options.web_server.empty() &&
          !fs::exists(directory / "project.xml"));
}

// Returns whether it changed anything. What is sticky is shared by design, as /tmp is.
bool close_to_others(const fs::path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || (status.st_mode & S_ISVTX) != 0) return false;
  const bool is_for_group = status.st_gid != getegid() || (status.st_mode & S_IWGRP) != 0;
  const mode_t closed = is_for_group ? S_IRWXO : S_IRWXO | S_IRWXG;
  return (status.st_mode & closed) != 0 && chmod(path.c_str(), status.st_mode & ~closed) == 0;
}

bool close_folder(const config::Project& project, const fs::path& name) {
  const fs::path folder = project.directory / name;
  // config.xml has the folders' real paths, and the project may have been named through a link.
  if (!lies_inside(folder, project.directory) &&
      !lies_inside(folder, fs::canonical(project.directory)))
    return false;
  if (!fs::is_symlink(folder)) fs::create_directories(folder);
  return close_to_others(folder);
}

void settle_downloads(const config::Project& project) {
  const fs::path note = project.directory / closed_downloads_note;
  if (has_private_web_server(project)) {
    if (close_folder(project, project.options.download_dir)) write_file(note, "");
  } else if (fs::remove(note)) {
    fs::permissions(project.directory / project.options.download_dir,
                    fs::perms::group_read | fs::perms::group_exec | fs::perms::others_read |
                        fs::perms::others_exec,
                    fs::perm_options::add);
  }
}

}  // namespace

bool lies_inside(const fs::path& path, const fs::path& folder) {
  const fs::path rest = path.lexically_normal().lexically_relative(folder.lexically_normal());
  return !rest.empty() && *rest.begin() != ".." && *rest.begin() != ".";
}

std::vector<fs::path> log_folders(const fs::path& directory) {
  std::vector<fs::path> folders;
  for (const fs::directory_entry& entry : fs::directory_iterator(directory)) {
    if (entry.path().filename().native().starts_with("log_") && entry.is_directory())
      folders.push_back(entry.path());
  }
  return folders;
}

void make_private(const config::Project& project) {
  if (!is_made_by_allot(project)) return;
  const config::Options& options = project.options;
  const fs::path& directory = project.directory;
  for (const fs::path& name :
       std::vector<fs::path>{options.upload_dir, options.results_dir, "apps", "templates", "run",
                             config::log_directory(directory)}) {
    // The admin may have chosen to publish the answers.
    const bool is_published = lies_inside(directory / name, directory / "html") ||
                              lies_inside(directory / name, directory / options.download_dir);
    if (!is_published) close_folder(project, name);
  }
  for (const char* name : {"bin", "clients"}) close_to_others(directory / name);
  for (const fs::path& folder : log_folders(directory)) {
    close_to_others(folder);
    std::error_code unreadable;
    for (const fs::directory_entry& log : fs::directory_iterator(folder, unreadable)) {
      if (!log.is_symlink()) close_to_others(log);
    }
  }
  settle_downloads(project);
}

}  // namespace allot::project
