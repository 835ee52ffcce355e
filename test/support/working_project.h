// A live project in which a host gets work, for tests that then break something.
#pragma once

#include <string>
#include <vector>

#include "base/http.h"
#include "support/servers/web.h"

namespace allot::test {

// Has one plain version, twenty jobs, and a computer that has not called yet.
class WorkingProject : public LiveProject {
 public:
  WorkingProject();

  // Runs the admin's command on it.
  [[nodiscard]] Run allot(std::vector<std::string> arguments) const;

  // A page, from a new scheduler.
  [[nodiscard]] http::Response get(const std::string& uri,
                                   const std::string& authorization = "Bearer secret") const;

  void define_classes(const std::string& classes) const;

  fleet::Computer computer;
};

}  // namespace allot::test
