#include "cli/progress.h"

#include <algorithm>
#include <cstdio>
#include <utility>

#include <fmt/format.h>
#include <unistd.h>

namespace allot::cli {

bool ProgressBar::is_visible() { return isatty(STDERR_FILENO) != 0; }

void ProgressBar::show(double done, double total, const std::string& label) {
  if (!is_visible()) return;
  constexpr std::size_t width = 30;
  const std::string filled(
      static_cast<std::size_t>(width * std::min(1.0, done / std::max(total, 1.0))), '#');
  fmt::print(stderr, "\r[{:.<{}}] {}\033[K", filled, width, label);
  shown_ = true;
}

void ProgressBar::show_jobs(std::size_t done, std::size_t total, const std::string& remark) {
  show(static_cast<double>(done), static_cast<double>(total),
       fmt::format("{}/{} jobs{}", done, total, remark));
}

void ProgressBar::wipe() {
  if (std::exchange(shown_, false)) std::fputs("\r\033[K", stderr);
}

}  // namespace allot::cli
