// What lies in the project's folder, or is missing from it.
#include <array>
#include <fstream>

#include <sys/stat.h>

#include "base/text.h"
#include "base/xml.h"
#include "db/reports/flow.h"
#include "diagnose/findings/checks.h"
#include "observe/names.h"
#include "project/files/disk.h"
#include "project/keeper_faults.h"
#include "project/public_texts.h"

namespace allot::diagnose {
namespace {

struct StopFile {
  const char* name;
  Kind kind;
  const char* effect;
  Severity severity = Severity::error;
};

constexpr std::array stop_files{
    StopFile{"stop_sched", Kind::scheduler_stopped, "every request is turned away",
             Severity::outage},
    StopFile{"stop_daemons", Kind::daemons_stopped, "no job can end"},
    StopFile{"stop_upload", Kind::uploads_stopped, "every upload is turned away"}};

void check_disk(const config::Project& project, Findings& findings) {
  const config::Options& options = project.options;
  if (project::is_short_of_space(project)) {
    findings.push_back({Kind::disk_full, options.upload_dir, 0, project::shortage_text(project)});
    return;
  }
  const Bytes least = project::space_to_leave(project, project::Writer::finishing);
  for (const fs::path& folder : {project.directory, project.directory / options.upload_dir}) {
    if (has_free_space(folder, least.value)) continue;
    findings.push_back({Kind::disk_full, folder, 0,
                        fmt::format("the disk has less than {:.0f} MB free", least.value / 1e6)});
    return;
  }
}

void check_keeper(const config::Project& project, Findings& findings) {
  std::ifstream faults(project.directory / project::keeper_faults_file);
  for (std::string fault; std::getline(faults, fault);)
    findings.push_back({Kind::keeper_fault, "keeper", 0, fault});
}

// A copy may keep the time of its content, and never this one.
TimePoint time_of_change(const fs::path& file) {
  struct stat status{};
  stat(file.c_str(), &status);
  return TimePoint{std::chrono::seconds{status.st_ctim.tv_sec}};
}

}  // namespace

void check_machine(const config::Project& project, Findings& findings) {
  check_keeper(project, findings);
  for (const auto& [name, kind, effect, severity] : stop_files) {
    if (fs::exists(project.directory / name))
      findings.push_back(
          {kind, name, 0, fmt::format("while this file exists, {}", effect), severity});
  }
  check_disk(project, findings);
  for (const std::string_view file : {project::about_file, project::terms_file}) {
    const std::string fault = project::read_public_text(project, file).fault;
    // Where the stock pages show the terms, their encoding is no concern of ours.
    if (fault.empty() || project.options.web_server.empty()) continue;
    findings.push_back({Kind::config_fault, std::string(file), 0, fault,
                        file == project::terms_file ? Severity::error : Severity::warning});
  }
}

// The downloads may be on another machine, and then this one has no such folder.
void check_downloads(const Scene& scene, Findings& findings) {
  const config::Options& options = scene.project.options;
  const fs::path folder = scene.project.directory / options.download_dir;
  if (options.download_url.empty() || (!options.life_cycle && !fs::exists(folder))) return;
  for (const auto& [id, app] : scene.catalog.apps) {
    for (const AppVersion& version : app.versions) {
      if (!version.current) continue;
      const xml::Document document(version.xml);
      for (const xml::Element& file : document.top().children("file_info")) {
        const std::string url = file["url"].text();
        if (!url.starts_with(options.download_url)) continue;
        const fs::path name = fs::path(url.substr(options.download_url.size())).relative_path();
        if (fs::exists(folder / name)) continue;
        findings.push_back(
            {Kind::version_file_missing, fs::path(options.download_dir).filename() / name, 0,
             fmt::format("the file is missing, so every new host fails the tasks of {}",
                         observe::version_name(app, version))});
      }
    }
  }
}

// The web server may send the hosts elsewhere. One that has been served since shows that it does.
void check_scheduler_program(const Scene& scene, Findings& findings) {
  const fs::path program = scene.project.directory / "cgi-bin/cgi";
  if (scene.project.options.scheduling.feeder.enabled || !fs::is_regular_file(program) ||
      contains(read_file(program), "allot-sched")) {
    return;
  }
  const TimePoint changed =
      std::max(time_of_change(program), time_of_change(scene.project.directory / "config.xml"));
  if (db::has_host_called(scene.connection, changed)) return;
  findings.push_back(
      {Kind::stock_scheduler, "cgi-bin/cgi", 0,
       "this is not Allot, and no feeder is enabled. The stock scheduler then turns "
       "every host away, "
       "and none has been served since this file or config.xml changed",
       fs::exists(program.parent_path() / "allot-sched") ? Severity::warning : Severity::error});
}

}  // namespace allot::diagnose
