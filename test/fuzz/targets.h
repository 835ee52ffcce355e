// Each of our readers, with the code that uses what it has read. tools/fuzz gives them to
// libFuzzer, and the tests to a simple mutator.
#pragma once

#include <array>
#include <memory>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "support/scenario.h"

namespace allot::fuzz {

using Seeds = std::vector<std::string>;

struct Target {
  std::string_view name;
  Seeds (*seeds)();

  // Returns whether the reader took the input. Throws if something untrue comes of it.
  bool (*run)(std::string_view input);
};

extern const Target requests;
extern const Target uploads;
extern const Target configuration;
extern const Target plan_classes;
extern const Target templates;
extern const Target reservations;
extern const Target stock_forms;
extern const Target stock_requests;
extern const Target submitted_templates;
extern const Target submissions;
extern const Target addresses;

inline constexpr std::array all_targets{
    &requests,    &uploads,        &configuration,       &plan_classes, &templates, &reservations,
    &stock_forms, &stock_requests, &submitted_templates, &submissions,  &addresses};

// Throws std::logic_error, which no reader catches.
void expect(bool holds, std::string_view what);

// A project with versions for several plan classes, and a host with GPUs that holds some tasks.
[[nodiscard]] test::Scenario busy_scenario(const std::vector<std::string>& classes);

// The reply is whole, and its figures make sense.
void expect_sound(const test::Decision& decision);

// Replaces one of the numbers in `input`, if it has any, with an extreme one.
[[nodiscard]] std::string with_odd_number(std::string input, std::mt19937& random);

// A folder with keys, which lasts as long as the process.
[[nodiscard]] const config::Project& scratch_project();

}  // namespace allot::fuzz
