// How an app's results are judged and paid.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "model/units.h"

namespace allot {

enum class Comparison : std::uint8_t { bitwise = 0, accept_all = 1, script = 2 };

// An `allot_app` row.
struct Handling {
  Comparison comparison{};
  bool has_checker = false;
  bool has_assimilator = false;
};

struct AppTerms {
  std::string name;
  double least_pfc = 1;  // Peak FLOPs for each estimated one, of the most efficient version.
  bool scales_trusted_hosts_only = false;
  bool replicates_adaptively = false;
  Handling handling;
};

using Apps = std::map<AppId, AppTerms>;

}  // namespace allot
