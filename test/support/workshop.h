// A project with the life cycle on, whose volunteers are played by the test.
#pragma once

#include <string>

#include "project/apps/apps.h"
#include "support/servers/web.h"
#include "support/uploading.h"

namespace allot::test {

class Workshop : public LiveProject {
 public:
  // A volunteer with the tasks of its last reply.
  struct Volunteer {
    fleet::Computer computer;
    fleet::Reply reply{""};

    [[nodiscard]] fleet::UploadCertificate output(std::size_t index = 0) const;
  };

  explicit Workshop(const std::string& options = "<one_result_per_user_per_wu/>");

  [[nodiscard]] config::Project files() const { return config::load_project(folder()); }

  // Of quorum 2, in the batch "b", each with an input and the output "out".
  void add_jobs(int count);

  // The admin's command, split as by a shell. The second requires that it succeeds.
  [[nodiscard]] Run allot(const std::string& words) const;
  std::string types(const std::string& words) const;  // NOLINT(modernize-use-nodiscard)

  // Of a new account, which `allot user add` makes if it is to be trusted.
  [[nodiscard]] Volunteer new_volunteer(bool trusted = false);
  [[nodiscard]] static Volunteer second_host_of(const Volunteer& volunteer);

  // Takes every job that it may. Returns how many that were.
  std::size_t fetch(Volunteer& volunteer);

  // As the server's own route takes it.
  project::UploadReply upload(const std::string& request);

  // Reports each task as having that as each of its outputs. The second uploads them first.
  void report(Volunteer& volunteer, const std::string& output, int exit_status = 0);
  void deliver(Volunteer& volunteer, const std::string& output);

  // The same for a new volunteer, who uploads nothing if `output` is empty.
  Volunteer take_jobs(const std::string& output);
  void run_jobs(const std::string& output, int exit_status = 0);

  // A new host runs the next task, with the real wrapper.
  void run_task(bool trusted = true);

  // Runs the life cycle until nothing is due at that time from now.
  void settle(Seconds ahead = Seconds{1});

  std::string script(const std::string& name, const std::string& text);
  void handle_by(const project::Handlers& handlers);

  // Each copy's outcome and validate_state.
  std::string fates();
  [[nodiscard]] std::ptrdiff_t files_in(const char* name) const;

  std::string story;

 private:
  void upload_all(const Volunteer& volunteer, const std::string& output);

  int trusted_accounts_ = 0;
};

}  // namespace allot::test
