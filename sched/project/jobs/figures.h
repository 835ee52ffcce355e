// The numbers of a job: what it needs, and how often it is run. Pure.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "db/batches/batches.h"

namespace allot::project {

// Those that a submitter or a template gives, in bytes, seconds and floating-point operations.
struct Figures {
  std::optional<double> estimate;
  std::optional<double> bound;
  std::optional<double> memory;
  std::optional<double> disk;
  std::optional<double> bandwidth;
  std::optional<double> delay_bound;
  std::optional<double> quorum;
  std::optional<double> copies;
  std::optional<double> max_errors;
  std::optional<double> max_successes;
  std::optional<double> max_total_results;
  std::optional<double> size_class;
  std::optional<double> priority;
  std::optional<double> credit;

  // No template has these two.
  std::optional<double> cpus;
  std::optional<double> runtime;  // The estimate is made from it.

  friend bool operator==(const Figures&, const Figures&) = default;
};

// What a client claims until it has run its benchmarks.
inline constexpr double speed_without_benchmark = 1e9;

struct FigureName {
  std::optional<double> Figures::* member;
  std::string_view element;  // In a template.
  std::string_view option;   // Of `allot submit`, if it has one.
  bool may_be_negative = false;
};

[[nodiscard]] std::span<const FigureName> figure_names();

// A job with nothing but its figures. Those that were asked for outrank the template's, and both
// outrank the defaults. Throws SubmitError if they contradict each other.
[[nodiscard]] db::NewJob settle_figures(const Figures& asked, const Figures& of_template,
                                        std::vector<std::string>& warnings);

// Gives a stored job those of its demands, its deadline and its priority that are asked for.
void change_limits(db::NewJob& job, const Figures& asked);

// Names the first figure that either source gives, and that the stored job has otherwise.
[[nodiscard]] std::optional<std::string> changed_figure(const Figures& asked,
                                                        const Figures& of_template,
                                                        const db::NewJob& wanted,
                                                        const db::NewJob& stored);

}  // namespace allot::project
