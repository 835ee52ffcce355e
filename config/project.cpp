#include "config/project.h"

#include <array>
#include <cstdlib>

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "config/plan_class_spec.h"

namespace allot::config {
namespace {

std::optional<std::string> read_if_present(const fs::path& path) {
  return fs::exists(path) ? std::optional(read_file(path)) : std::nullopt;
}

// Clients compare keys as text, so line ends from another system would make it a different key.
std::string key_text(std::string text) {
  std::erase(text, '\r');
  return std::string(trim(text));
}

std::vector<FormerKey> read_former_keys(const Project& project) {
  std::vector<FormerKey> keys;
  const auto numbered = [&](std::string_view stem) {
    const fs::path path = project.key_file(fmt::format("{}_{}", stem, keys.size()));
    return key_text(read_if_present(path).value_or(""));
  };
  while (!numbered("old_key").empty()) {
    keys.push_back({numbered("old_key"), numbered("signature"), numbered("signature_stripped")});
  }
  return keys;
}

std::string fingerprint(const fs::path& path) {
  struct stat status{};
  stat(path.c_str(), &status);
  return fmt::format("{} {} {}.{};", status.st_ino, status.st_size, status.st_ctim.tv_sec,
                     status.st_ctim.tv_nsec);
}

std::string fingerprints(const std::vector<fs::path>& paths) {
  std::string all;
  for (const fs::path& path : paths) all += fingerprint(path);
  return all;
}

std::string host_name() {
  std::array<char, 256> buffer{};
  gethostname(buffer.data(), buffer.size() - 1);
  return buffer.data();
}

void keep_sound_classes(PlanClassFile& classes, const PlanClassFile& last_good) {
  for (auto& [name, definition] : classes) {
    if (const auto old = last_good.find(name); !definition && old != last_good.end())
      definition = old->second;
  }
}

// `allot init` writes three folders' full paths into config.xml, as the stock programs need them.
// They follow the project when it is moved, and also when it is copied with its database.
void follow_move(Project& project) {
  Options& options = project.options;
  const fs::path old = fs::path(options.key_dir).parent_path();
  const std::array folders{std::pair(&options.key_dir, "keys"),
                           std::pair(&options.download_dir, "download"),
                           std::pair(&options.upload_dir, "upload")};
  std::error_code unreadable;
  const bool is_gone = !fs::exists(options.key_dir, unreadable);
  const bool is_copy =
      fs::exists(old / "config.xml", unreadable) && fs::exists(project.directory / "database");
  if (!old.is_absolute() || fs::equivalent(old, project.directory, unreadable) ||
      (!is_gone && !is_copy) || old / "keys" != options.key_dir ||
      !fs::exists(project.directory / "keys/code_sign_public")) {
    return;
  }
  for (const auto& [path, name] : folders) {
    if (old / name == *path) *path = project.directory / name;
  }
}

}  // namespace

fs::path find_project_directory() {
  if (const char* named = std::getenv("BOINC_PROJECT_DIR"); named != nullptr && *named != '\0') {
    return fs::absolute(named);
  }
  const fs::path here = fs::current_path();
  const bool above =
      !fs::exists(here / "config.xml") && fs::exists(here.parent_path() / "config.xml");
  return above ? here.parent_path() : here;
}

fs::path log_directory(const fs::path& project) {
  const std::string host = host_name();
  return project / fmt::format("log_{}", host.substr(0, host.find('.')));
}

Project load_project(const fs::path& directory, const Project* last_good) {
  Project project = load_settings(directory, read_file(directory / "config.xml"), last_good);
  load_keys(project);
  return project;
}

void load_keys(Project& project) {
  project.code_sign_key = key_text(read_file(project.key_file("code_sign_public")));
  project.former_keys = read_former_keys(project);
}

Project load_settings(const fs::path& directory, std::string_view config,
                      const Project* last_good) {
  Project project{.directory = directory, .config = std::string(config)};
  const bool again = last_good != nullptr;
  project.options = read_config(config, project.faults, again ? &last_good->options : nullptr);
  follow_move(project);
  // As in the stock programs, whose database accounts are made for "localhost".
  DatabaseLogin& login = project.options.database;
  if (login.host == host_name() && login.tls_authority.empty()) login.host = "localhost";
  for (std::string* path : {&login.tls_authority, &login.tls_certificate, &login.tls_key}) {
    if (!path->empty()) *path = (directory / *path).string();
  }

  Settings& settings = project.options.scheduling;
  if (const auto text = read_if_present(directory / "config_aux.xml")) {
    const std::size_t known = project.faults.size();
    read_config_aux(*text, settings, project.faults);
    if (again && project.faults.size() > known) {
      settings.in_progress = last_good->options.scheduling.in_progress;
      settings.in_progress_by_app = last_good->options.scheduling.in_progress_by_app;
    }
  }
  if (const auto text = read_if_present(directory / "plan_class_spec.xml")) {
    project.plan_classes = read_plan_classes(*text, project.faults);
    if (again && last_good->plan_classes)
      keep_sound_classes(*project.plan_classes, *last_good->plan_classes);
  }
  project.aux = read_aux_config(directory, project.faults, again ? &last_good->aux : nullptr);
  if (auto text = read_if_present(directory / reservations_file)) {
    project.reservations =
        std::make_shared<const ReservationsFile>(read_reservations(std::move(*text)));
    std::ranges::copy(project.reservations->faults, std::back_inserter(project.faults));
    settings.has_reservations = true;
  }
  return project;
}

std::string settings_fingerprint(const fs::path& directory) {
  return fingerprint(directory / "config.xml") + fingerprint(directory / "config_aux.xml") +
         fingerprint(directory / "plan_class_spec.xml") +
         fingerprint(directory / reservations_file) + fingerprints(named_aux_files(directory));
}

std::string folders_fingerprint(const fs::path& directory) {
  return fingerprints(found_aux_files(directory));
}

std::string keys_fingerprint(const Project& project) {
  return fingerprint(project.key_file("")) + fingerprint(project.key_file("code_sign_public"));
}

}  // namespace allot::config
