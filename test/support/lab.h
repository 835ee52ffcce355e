// A live project with dedicated hosts, whose time passes only when a test says so.
#pragma once

#include <array>
#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "model/reservations/node.h"
#include "project/reservations/bookings.h"
#include "support/live_project.h"
#include "support/servers/workstation.h"

namespace allot::test {

// Two floating reservations, as a chemistry cluster's admin had them in Maui.
extern const char* const chemistry_policy;

// In UTC.
inline constexpr TimePoint monday{std::chrono::sys_days{std::chrono::year{2035} / 3 / 5}};

struct LabJob {
  std::string name;  // Its first task is called "<name>_0".
  std::string job_class;
  std::int64_t submitter = 0;
  int priority = 0;
  double seconds = 7200;  // On one CPU.
  double gigabytes = 1;
  std::string app = "app";  // "wide" takes two CPUs.
  Seconds delay_bound = 7 * one_day;
};

// Submits it as if at that time.
void submit_job(LiveProject& project, const LabJob& job, TimePoint time);

class Lab : public LiveProject {
 public:
  // A host for each number of CPUs. Host n has the id n + 1, and so has its owner.
  explicit Lab(const std::vector<int>& cpus, TimePoint start = later(monday, Seconds{9 * 3600}));

  // Writes reservations.cfg, with every host as dedicated, and restarts the servers.
  void set_policy(const std::string& text);
  void restart(std::size_t server);

  void submit(const LabJob& job) { submit_job(*this, job, now); }
  fleet::Reply poll(std::size_t host, std::size_t server = 0, bool delivered = true);
  void poll_all();
  [[nodiscard]] fleet::Reply send(const std::string& request, std::size_t server = 0);

  // The hosts work meanwhile. In wait(), they also poll once a minute.
  void pass(Seconds time);
  void wait(int minutes);
  void run_life_cycle();

  // What the admin's command prints.
  [[nodiscard]] std::string allot(std::string_view words);

  [[nodiscard]] const DedicatedHosts& dedicated_hosts() const {
    return project_.reservations->dedicated_hosts;
  }
  [[nodiscard]] std::vector<Node> nodes();

  // Of the stored holds that are in force.
  [[nodiscard]] std::set<std::string> reservations_on(std::size_t host);
  [[nodiscard]] std::set<std::string> running_on(std::size_t host) const {
    return hosts.at(host).running(now);
  }

  TimePoint now;
  std::deque<Workstation> hosts;

 private:
  config::Project project_;
  std::array<std::unique_ptr<server::Instance>, 2> servers_;
};

}  // namespace allot::test
