// Each option of config.xml is declared once, in one of these tables. Reading, `allot check` and
// the manual's reference all work from them.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "config/options.h"
#include "model/pattern.h"

namespace allot::config {

// Where an option's value goes, which also says how it is read.
struct Scaled {
  std::variant<Seconds*, Bytes*> target;
  double unit = 1;
};
struct ClientVersion {
  int* target;
};
struct PerProcessor {
  TaskLimit* target;
};
struct Unused {};  // Accepted with any value. Its meaning says why nothing reads it.

// These three may be repeated.
using Names = std::set<std::string, std::less<>>;
using Ids = std::set<std::int64_t>;
using Patterns = std::vector<Pattern>;

using Target = std::variant<bool*, int*, double*, std::string*, Names*, Ids*, Patterns*, Scaled,
                            ClientVersion, PerProcessor, Unused>;

struct Option {
  std::string_view name;
  Target target;             // Its type and its default are read from here.
  std::string_view meaning;  // For the manual: a clause in Markdown, without capital or full stop.
};

struct Topic {
  std::string_view title;
  std::vector<Option> options;
};

using Topics = std::vector<Topic>;

// The targets point into `options`.
[[nodiscard]] Topics project_topics(Options& options);
[[nodiscard]] Topics scheduling_topics(Options& options);
[[nodiscard]] Topics diagnosis_topics(Options& options);
[[nodiscard]] Topics option_topics(Options& options);  // All of them.

}  // namespace allot::config
