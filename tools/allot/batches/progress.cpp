#include "batches/progress.h"

#include <algorithm>
#include <cstdio>
#include <utility>

#include <fmt/format.h>
#include <unistd.h>

namespace allot::batches {

bool ProgressBar::is_visible() { return isatty(STDERR_FILENO) != 0; }

void ProgressBar::show(std::size_t done, std::size_t total, const std::string& remark) {
  if (!is_visible()) return;
  constexpr std::size_t width = 30;
  const std::string filled(width * done / std::max<std::size_t>(total, 1), '#');
  fmt::print(stderr, "\r[{:.<{}}] {}/{} jobs{}\033[K", filled, width, done, total, remark);
  shown_ = true;
}

void ProgressBar::wipe() {
  if (std::exchange(shown_, false)) std::fputs("\r\033[K", stderr);
}

}  // namespace allot::batches
