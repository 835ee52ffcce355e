// What the volunteer allows, with the host's venue already applied. Zero means no limit.
#pragma once

#include <map>
#include <set>
#include <string>

#include "model/hosts/host.h"
#include "model/units.h"

namespace allot {

struct ComputingPreferences {
  Bytes disk_max_used;
  double disk_max_share = 0.9;
  Bytes disk_min_free = gigabyte * 0.1;
  double memory_share = 0.9;  // The larger of the shares for a busy and an idle computer.
  double cpu_share = 0;
  Seconds buffer_min = one_day * 0.1;  // The client aims to finish this long before a deadline.
  Seconds buffer_extra = one_day * 0.5;

  // The work that the client tries to hold for each processor.
  [[nodiscard]] Seconds buffer() const { return std::max(buffer_min, Seconds{180}) + buffer_extra; }
};

struct ProjectPreferences {
  std::set<AppId> apps;  // Empty means all.
  bool allow_other_apps = false;
  bool allow_beta = false;
  std::set<Processor> unwanted;
  int max_threads = 0;
  int max_jobs = 0;
  std::map<std::string, std::string> values;  // Every element's text, for plan classes to test.
  std::map<std::string, double> numbers;      // Those of them that are numbers.
};

// The subjects that the volunteer favours and those that are ruled out.
struct Keywords {
  std::set<int> yes;
  std::set<int> no;

  [[nodiscard]] bool empty() const { return yes.empty() && no.empty(); }
};

// A whole <global_preferences> element, venues and all, as it travels between projects.
struct PreferencesDocument {
  std::string xml;  // Empty if there is none.
  double modified = 0;
};

}  // namespace allot
