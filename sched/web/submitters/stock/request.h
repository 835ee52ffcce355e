// Reading the XML of a call to submit_rpc_handler.php or job_file.php. Pure.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "project/jobs/input_template.h"
#include "project/results/templates.h"

namespace allot::web::stock {

inline constexpr std::size_t longest_request = std::size_t{64} << 20U;

// The key must lie within this much, since no more is read until that has been checked.
inline constexpr std::size_t longest_opening = 4096;

// What the start of a request says. Either is empty if it is not there.
struct Opening {
  std::string call;
  std::string key;
};

[[nodiscard]] Opening read_opening(std::string_view text);

// What any of the calls may give. A number that is missing is 0.
struct Request {
  struct Input {
    bool is_inline = false;
    std::string source;  // Its content, or else its physical name.
  };

  struct Job {
    std::string name;
    std::string command_line;
    std::optional<double> estimate;
    std::optional<double> priority;
    std::vector<Input> inputs;
    std::shared_ptr<const project::InputTemplate> input_template;  // Both have been vetted.
    std::shared_ptr<const project::OutputTemplate> output_template;
  };

  std::string app;
  int batch_id = 0;
  WorkunitId job_id{};
  std::vector<std::string> batch_names;
  std::vector<std::string> job_names;
  std::vector<std::string> physical_names;
  TimePoint expire_time;
  TimePoint delete_time;
  bool wants_cpu_time = false;
  bool wants_details = false;

  int version = 0;
  project::Figures figures;
  std::vector<Job> jobs;
};

// Throws SubmitError for one that is malformed, or that asks for what no submitter may have.
[[nodiscard]] Request read_request(std::string_view text);

}  // namespace allot::web::stock
