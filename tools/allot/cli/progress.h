#pragma once

#include <cstddef>
#include <string>

namespace allot::cli {

// A line on standard error, if that is a terminal. It is wiped at the end.
class ProgressBar {
 public:
  ProgressBar() = default;
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { wipe(); }

  [[nodiscard]] static bool is_visible();

  void show(double done, double total, const std::string& label);
  void show_jobs(std::size_t done, std::size_t total, const std::string& remark = "");
  void wipe();

 private:
  bool shown_ = false;
};

}  // namespace allot::cli
