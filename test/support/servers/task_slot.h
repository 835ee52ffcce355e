#pragma once

#include <string>

#include "base/subprocess.h"
#include "config/project.h"
#include "fleet/reply.h"

namespace allot::test {

// A client's data folder with one slot, in which the test plays the client.
class TaskSlot {
 public:
  [[nodiscard]] fs::path path(const std::string& name) const {
    return scratch_.path() / "slots/0" / name;
  }

  // In the folder in which the wrapper runs the program.
  [[nodiscard]] fs::path job_path(const std::string& name) const {
    return path("allot_work") / name;
  }

  // Runs the wrapper on a shell script.
  [[nodiscard]] Process start(const std::string& script,
                              const std::string& argument = "an argument") const;

  // Sets up the reply's one task from the project's download folder, and runs it as a client does
  // after a restart. Returns its outputs.
  [[nodiscard]] std::vector<std::optional<std::string>> run(const fleet::Reply& reply,
                                                            const config::Project& project) const;

  void order(const std::string& message) const;

 private:
  ScratchFolder scratch_;
};

}  // namespace allot::test
