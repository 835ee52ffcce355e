#pragma once

#include <span>
#include <string>
#include <vector>

#include "inquiry/saved_reply.h"
#include "model/plan.h"
#include "model/settings.h"

namespace allot::inquiry {

struct Difference {
  std::string aspect;  // "version", "estimate", "tasks" or "account".
  std::string theirs;
  std::string ours;
  std::string why;
  bool at_random = false;

  friend bool operator==(const Difference&, const Difference&) = default;
};

// `plan` was made from the saved tasks' jobs, whose results identify them.
[[nodiscard]] std::vector<Difference> compare(std::span<const SavedTask> saved, const Plan& plan,
                                              const Settings& settings);

}  // namespace allot::inquiry
