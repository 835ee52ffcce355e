#pragma once

#include <string>
#include <vector>

#include "support/servers/web.h"

namespace allot::test {

// The folder of a real BOINC client with two CPUs, which talks to the site alone.
class RealClient {
 public:
  explicit RealClient(Site& site);

  [[nodiscard]] const fs::path& folder() const { return folder_.path(); }

  // The client's own name for the project.
  [[nodiscard]] std::string project_name() const;

  // As a new user. It writes to the file "log".
  [[nodiscard]] Process start(const std::vector<std::string>& options);

 private:
  Site& site_;
  ScratchFolder folder_;
};

}  // namespace allot::test
