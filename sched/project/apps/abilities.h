// What a job may ask of an app's versions. Pure.
#pragma once

#include <set>
#include <string>

#include "model/catalog.h"

namespace allot::project {

// Of the versions that get new jobs: the newest for each platform and plan class.
struct Abilities {
  bool wrapped = false;             // One of them runs under our wrapper.
  bool takes_instructions = false;  // All of them do, and it is one that takes instructions.
  bool runs_on_windows = false;
  std::string obstacle;         // Why they do not take instructions, as a clause.
  std::string earlier_wrapper;  // Names one whose wrapper takes none, if there is one.
  std::set<std::string> own_files;

  // Also of the earlier versions, which hosts get during a roll-out or when a later one is
  // withdrawn.
  std::set<std::string> files_of_any_version;
};

[[nodiscard]] Abilities abilities_of(const App& app);

}  // namespace allot::project
