// How much a request may hold. Each limit is far above what a real host brings, and
// docs/explanation/reliability.md lists them.
#pragma once

#include <cstddef>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "base/xml.h"

namespace allot::wire {

inline constexpr std::size_t max_request_bytes = std::size_t{64} << 20U;

// Its message quotes nothing from the request, so it can be logged and shown.
class BadRequest : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Limit {
  std::size_t most = 0;
  std::string_view what;
  std::string_view advice;  // What the volunteer can do about it.

  // Throws BadRequest if `found` is more.
  void check(std::size_t found) const;

  // The children of that name, after the same check.
  [[nodiscard]] std::vector<xml::Element> of(const xml::Element& parent, const char* name) const;
};

namespace limits {

inline constexpr std::string_view report_fewer = "set max_tasks_reported in cc_config.xml";
inline constexpr std::string_view store_less = "abort some tasks, and store less work";
inline constexpr std::string_view reset = "reset the project";
inline constexpr std::string_view tell_us = "tell the project's administrators";

// Each tag or attribute takes memory to parse. This is enough for about 25,000 reports with their
// files.
inline constexpr Limit tags{1'000'000, "tags", report_fewer};
inline constexpr Limit reports{50'000, "reports", report_fewer};
inline constexpr Limit listed_tasks{100'000, "unfinished tasks", store_less};
inline constexpr Limit queued_tasks{20'000, "tasks of all projects", store_less};
inline constexpr Limit name_bytes{1000, "bytes in a name", reset};
inline constexpr Limit files{100'000, "sticky files", reset};
inline constexpr Limit trickles{10'000, "trickle messages", reset};

// Even with every byte escaped, it stays below the database's default packet size.
inline constexpr Limit trickle_bytes{std::size_t{4} << 20U, "bytes in a trickle message", reset};

inline constexpr Limit versions{1000, "app versions", "shorten app_info.xml, or reset the project"};
// Each is tried for each job.
inline constexpr Limit rival_versions{100, "versions of one app", "shorten app_info.xml"};

inline constexpr Limit platforms{256, "platforms", "remove some alt_platform from cc_config.xml"};
inline constexpr Limit coprocessors{256, "coprocessors", "ignore some in cc_config.xml"};
inline constexpr Limit coprocessor_types{16, "types of coprocessor", coprocessors.advice};
inline constexpr Limit distros{256, "WSL distributions", "set dont_use_wsl in cc_config.xml"};
inline constexpr Limit distro_gpus{64, "GPUs in a WSL distribution", distros.advice};
inline constexpr Limit opencl_cpus{64, "OpenCL drivers for the CPU", tell_us};
inline constexpr Limit text_bytes{4000, "bytes in a description or a preference", tell_us};
inline constexpr Limit feature_bytes{100'000, "bytes of CPU features", tell_us};
inline constexpr Limit keywords{1000, "keywords", tell_us};

}  // namespace limits

// Throws BadRequest for a body of that many bytes, if it is too large.
void check_size(std::size_t bytes);

}  // namespace allot::wire
