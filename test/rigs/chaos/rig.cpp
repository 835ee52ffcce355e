#include "chaos/rig.h"

#include <utility>

#include <fmt/format.h>

#include "base/text.h"
#include "chaos/checker.h"
#include "chaos/rules.h"
#include "project/apps/apps.h"
#include "project/init.h"
#include "project/jobs/submission.h"
#include "project/sweeps/sweep.h"
#include "stack/nginx.h"

namespace allot::chaos {
namespace {

constexpr std::string_view nginx_example =
#include "embedded/nginx_upstream.inc"
    ;

constexpr std::string_view upload_location = R"(
    location = /example_cgi/file_upload_handler {
        client_max_body_size 0;
        fastcgi_pass allot;
        fastcgi_request_buffering off;
        fastcgi_param REQUEST_METHOD $request_method;
        fastcgi_param REQUEST_URI $request_uri;
        fastcgi_param CONTENT_LENGTH $content_length;
    }
)";

// The last of a repeated option counts.
constexpr std::string_view trial_options = R"(
<allot_life_cycle/><allot_results_dir>{shared}/results</allot_results_dir>
<allot_status_password>password</allot_status_password>
<allot_db_timeout>{timeout}</allot_db_timeout>
<one_result_per_user_per_wu/><ignore_delay_bound/>
<min_sendwork_interval>0</min_sendwork_interval><daily_result_quota>0</daily_result_quota>
<max_wus_to_send>{in_reply}</max_wus_to_send><max_wus_in_progress>{on_cpu}</max_wus_in_progress>
<allot_new_account_tasks>{new_account}</allot_new_account_tasks>
<allot_disk_reserve_mb>{reserve}</allot_disk_reserve_mb>
<sched_debug_level>2</sched_debug_level>
)";

// Galera's nodes may run as another user.
fs::path disk_in(const fs::path& scratch) {
  fs::permissions(scratch, fs::perms::others_exec, fs::perm_options::add);
  return scratch / "disk";
}

config::Project make_shared_folder(const fs::path& folder, const DatabaseLogin& login) {
  project::create_folder(
      folder, {.url = project::MasterUrl("http://127.0.0.1/"),
               .name = "Faults",
               .database = login,
               .options = fmt::format(trial_options, fmt::arg("shared", folder.string()),
                                      fmt::arg("reserve", disk_reserve.value / 1e6),
                                      fmt::arg("timeout", database_timeout.count()),
                                      fmt::arg("in_reply", most_in_reply / cpus_per_host),
                                      fmt::arg("on_cpu", most_on_host / cpus_per_host),
                                      fmt::arg("new_account", most_for_new_account))});
  config::Project made = config::load_project(folder);
  db::Connection connection(login);
  note_detached_tasks(connection);
  write_file(folder / "program", "#!/bin/sh\n");
  project::add_app(connection, {.name = "app"});
  project::add_version(connection, made,
                       {.app = "app",
                        .version = "1.00",
                        .platform = "x86_64-pc-linux-gnu",
                        .files = {folder / "program"}});
  return made;
}

}  // namespace

Rig::Rig(Layout layout)
    : layout_(std::move(layout)),
      disk_(disk_in(scratch_.path())),
      databases_(scratch_.path() / "disk/databases", layout_.galera ? 3 : 1),
      project_(make_shared_folder(scratch_.path() / "disk/shared", databases_.login())) {
  for (std::size_t node = 0; node < databases_.count(); ++node)
    relays_.emplace_back(databases_.port(node), layout_.plant);
  write_configurations();
  for (std::size_t number = 0; number < server_count; ++number) {
    fs::create_directory_symlink(project_.directory / "templates", folder_of(number) / "templates");
    fs::create_directories(config::log_directory(folder_of(number)));
    restart_server(number);
  }
  nginx_.emplace(stack::start_nginx(scratch_.path(), site(), scratch_.path() / "nginx.out"));
}

fs::path Rig::folder_of(std::size_t server) const {
  return scratch_.path() / fmt::format("disk/server{}", server);
}

std::string Rig::site() const {
  std::string text =
      replace_all(nginx_example, "listen 80", "listen unix:" + web_socket().string());
  text = replace_all(text, "    # In place of", std::string(upload_location) + "    # In place of");
  for (std::size_t number = 0; number < server_count; ++number) {
    text = replace_all(
        text, fmt::format("10.0.0.1{}:9000 fail_timeout=10s", number + 1),
        fmt::format("unix:{}/fastcgi.sock fail_timeout=1s", folder_of(number).string()));
  }
  return text;
}

void Rig::write_configurations() const {
  const std::string shared = read_file(project_.directory / "config.xml");
  for (std::size_t number = 0; number < server_count; ++number) {
    const auto relay = [&](std::size_t step) {
      return relays_[(number + step) % relays_.size()].host();
    };
    std::string hosts = fmt::format("<db_host>{}</db_host>", relay(0));
    if (layout_.galera) {
      hosts += fmt::format("<allot_db_fallback_hosts>{} {}</allot_db_fallback_hosts>", relay(1),
                           relay(2));
    }
    write_file(folder_of(number) / "config.xml",
               replace_all(shared, "</config>", hosts + "</config>"));
  }
}

Process& Rig::server(std::size_t number) {
  std::optional<Process>& process = servers_.at(number);
  if (!process) throw std::logic_error("no such server has been started");
  return *process;
}

void Rig::restart_server(std::size_t number) {
  const fs::path socket = folder_of(number) / "fastcgi.sock";
  servers_.at(number)
      .emplace(Command{.arguments = {layout_.scheduler, "--listen", socket},
                       .directory = folder_of(number),
                       .output = scratch_.path() / fmt::format("server{}.out", number),
                       .environment = {{"BOINC_PROJECT_DIR", folder_of(number)}}})
      .await([&] { return bool(stack::connect_to(socket)); });
}

// Every other lot has a quorum of 2, and the rest go by trust.
void Rig::submit(int jobs, Seconds deadline) {
  project::BatchSpec lot{.app = "app",
                         .batch = fmt::format("lot{}", ++lots_),
                         .jobs = project::jobs_of({.count = static_cast<std::size_t>(jobs)}),
                         .outputs = {"out"},
                         .output_limit = {largest_output},
                         .figures = {.estimate = 1e9, .delay_bound = deadline.count()}};
  if (lots_ % 2 == 0) lot.figures.copies = 2;
  db::Connection connection(databases_.login(), Seconds{600});
  project::submit(connection, project_, lot);
}

void Rig::require_servers() {
  for (std::size_t number = 0; number < server_count; ++number)
    server(number).await([] { return true; });
}

void Rig::stop_servers() {
  require_servers();
  for (std::size_t number = 0; number < server_count; ++number) {
    server(number).stop();
    server(number).require_success();
  }
}

void Rig::copy_logs(const fs::path& to) const {
  fs::create_directories(to);
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(scratch_.path())) {
    const fs::path& path = entry.path();
    if (path.extension() != ".out" && path.filename() != "scheduler.log") continue;
    fs::copy_file(path,
                  to / replace_all(path.lexically_relative(scratch_.path()).string(), "/", "_"),
                  fs::copy_options::overwrite_existing);
  }
}

}  // namespace allot::chaos
