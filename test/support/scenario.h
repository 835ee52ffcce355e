// One request from its bytes to the reply's, with values in place of the database.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "context/request_context.h"
#include "fleet/computer.h"
#include "model/runtime.h"

namespace allot::test {

inline constexpr const char* linux_64 = "x86_64-pc-linux-gnu";
inline constexpr const char* linux_32 = "i686-pc-linux-gnu";
inline constexpr TimePoint noon{std::chrono::seconds{1'800'014'400}};
inline constexpr AppId first_app{1};

struct Decision {
  std::shared_ptr<const Request> request;
  std::shared_ptr<const Catalog> catalog;
  Plan plan;
  fleet::Reply reply;
  std::string log;

  [[nodiscard]] std::size_t count() const { return plan.tasks.size(); }
  [[nodiscard]] const Candidate& chosen(std::size_t task = 0) const {
    return plan.candidates.at(plan.tasks.at(task).candidate);
  }
  [[nodiscard]] Reason stop(std::size_t fill = 0) const;
};

// Starts as a project with the app "app1" and no versions, and a computer of 1 GFLOPS that asks
// for one second of work.
struct Scenario {
  Scenario();

  App& add_app();
  AppVersion& add_version(const std::string& plan_class = "",
                          const std::string& platform = linux_64, AppId app = first_app);

  // Each takes `seconds` at 1 GFLOPS. Returns the first, for a test to change.
  SendableResult& add_jobs(int count, double seconds = 1000, const SendableResult& like = {});

  // As if the validator had measured the host with that version.
  void measure(VersionId version, double flops, double samples = 50);

  // Adds to the host's window: tasks that were estimated at `estimated` seconds at 1 GFLOPS.
  void returned(VersionId version, int count, double elapsed,
                Sample::State state = Sample::State::pending, double estimated = 1000);

  void hold(int count, VersionId version, double seconds = 1000);

  [[nodiscard]] Decision decide(std::uint64_t seed = 1) const;

  // What the texts below say.
  [[nodiscard]] config::Project project() const;

  // With these in place of the computer and those texts. The held tasks can be reported.
  [[nodiscard]] Decision decide(std::string_view body,
                                const std::shared_ptr<const config::Project>& files,
                                std::uint64_t seed = 1) const;

  fleet::Computer computer{.seconds = 1};
  std::string config;  // Elements for config.xml.
  std::string config_aux;
  std::optional<std::string> plan_classes;  // What stands inside <plan_classes>.
  std::string project_preferences;
  Catalog catalog;
  std::vector<SendableResult> jobs;
  HostAppVersions host_versions;
  Runtimes runtimes;
  std::vector<Vote> votes;
  std::vector<HeldTask> held;
  std::vector<WeakCard> weak_cards;
  TimePoint last_contact = later(noon, Seconds{-3600});

 private:
  std::int64_t last_id_ = 0;
};

// A <plan_class> of that name.
[[nodiscard]] std::string plan_class(const std::string& name, const std::string& elements);

}  // namespace allot::test
