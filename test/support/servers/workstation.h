#pragma once

#include <map>
#include <set>
#include <string>

#include "fleet/computer.h"
#include "model/units.h"

namespace allot::test {

// A computer that also runs its tasks, and chooses among them as the client does: first those at
// risk of their deadline, the earliest first, then those that it has started, then the rest.
class Workstation {
 public:
  explicit Workstation(fleet::Computer base);

  [[nodiscard]] HostId id() const { return HostId{computer.id}; }
  [[nodiscard]] std::set<std::string> running(TimePoint now) const;

  // It asks for work if it has too few tasks for its CPUs.
  [[nodiscard]] std::string request();
  void accept(const fleet::Reply& reply);

  void work(TimePoint now, Seconds time);
  void finish(const std::string& task, int exit_status = 0);

  fleet::Computer computer;
  double pace = 1;  // Below 1, tasks take longer than their estimates.

 private:
  std::map<std::string, double> elapsed_;
};

}  // namespace allot::test
