#include "batches/service.h"

#include <fmt/ranges.h>
#include <sys/stat.h>

#include "api/submitting.h"
#include "cli/progress.h"
#include "project/files/disk.h"
#include "project/results/answers.h"
#include "remote/submitting.h"
#include "stack/services.h"

namespace allot::batches {
namespace {

bool shares_disk(const fs::path& a, const fs::path& b) {
  struct stat first{};
  struct stat second{};
  return stat(a.c_str(), &first) == 0 && stat(b.c_str(), &second) == 0 &&
         first.st_dev == second.st_dev;
}

class LocalService : public Service {
 public:
  explicit LocalService(const cli::Context& context) : session_(context) {}

  [[nodiscard]] bool is_remote() const override { return false; }

  Json ask(const api::Call& call) override {
    return api::endpoint_of(call.operation).serve(desk_, call);
  }

  Json submit(project::SubmitRequest request) override {
    cli::ProgressBar bar;
    return api::submit(desk_, std::move(request),
                       [&](std::size_t made, std::size_t total) { bar.show_jobs(made, total); });
  }

  // The kept files are read-only, and the copies are the user's own.
  void fetch(const std::string& batch, std::span<const remote::Download> files,
             const fs::path& folder) override {
    const config::Project& project = session_.project;
    const std::string name =
        db::batch_titled(session_.connection, batch).value_or(db::Batch{}).name;
    const bool guarded = shares_disk(folder, project.directory);
    for (const remote::Download& file : files) {
      fs::remove(file.target);
      if (guarded && !project::has_room(project, folder, file.size, project::Writer::finishing))
        throw project::NoRoom(project, file.target);
      fs::copy_file(project::answer_folder(project, name, file.job) / file.path, file.target);
      fs::permissions(file.target, fs::perms::owner_write, fs::perm_options::add);
    }
  }

  [[nodiscard]] std::string outage() const override {
    const std::vector<std::string> stopped = stack::stopped_servers(session_.project);
    return stopped.empty()
               ? ""
               : fmt::format("Not running: {}. Run `allot up`.", fmt::join(stopped, ", "));
  }

 private:
  cli::Session session_;
  api::Desk desk_{session_.connection, session_.project};
};

class RemoteService : public Service {
 public:
  explicit RemoteService(remote::Login login) : link_(std::move(login)) {}

  [[nodiscard]] bool is_remote() const override { return true; }
  Json ask(const api::Call& call) override { return link_.ask(call); }
  Json submit(project::SubmitRequest request) override { return remote::submit(link_, request); }

  void fetch(const std::string& batch, std::span<const remote::Download> files,
             const fs::path& folder) override {
    remote::fetch_files(link_, batch, files, folder);
  }

  [[nodiscard]] std::string outage() const override { return ""; }

 private:
  remote::Link link_;
};

}  // namespace

void Service::each_page(const std::string& batch, http::Form query,
                        const std::function<void(const Json&)>& visit) {
  do {  // NOLINT(cppcoreguidelines-avoid-do-while)
    const Json page = ask({Operation::list_jobs, {batch}, query});
    if (!page.at("jobs").empty()) visit(page.at("jobs"));
    query["after"] = api::text_or_empty(page.at("next"));
  } while (!query["after"].empty());
}

std::unique_ptr<Service> open_service(const cli::Context& context) {
  if (auto login = remote::login_for(context))
    return std::make_unique<RemoteService>(std::move(*login));
  return std::make_unique<LocalService>(context);
}

}  // namespace allot::batches
