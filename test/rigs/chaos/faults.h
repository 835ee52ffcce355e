#pragma once

#include <random>
#include <string_view>
#include <vector>

#include "chaos/checker.h"
#include "chaos/rig.h"
#include "chaos/volunteers.h"

namespace allot::chaos {

struct Scene {
  Rig& rig;
  Volunteers& fleet;
  std::mt19937_64& random;
  Violations& violations;
};

struct Fault {
  std::string_view name;

  // Returns once all is mended, and says whether the fault could be seen to happen.
  bool (*strike)(const Scene& scene);
};

// None touches the first server, so that its memory can be followed.
[[nodiscard]] std::vector<Fault> faults_for(Rig& rig);

}  // namespace allot::chaos
