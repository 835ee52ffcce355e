#include "remote/meter.h"

#include <fmt/format.h>

#include "base/format.h"

namespace allot::remote {

void Meter::move_to(std::uintmax_t done) {
  done_ = done;
  static const bool on_terminal = cli::ProgressBar::is_visible();
  const auto now = std::chrono::steady_clock::now();
  if (now < shown_at_ + std::chrono::milliseconds{on_terminal ? 100 : 10'000}) return;
  shown_at_ = now;
  const auto part = static_cast<double>(done_);
  const auto whole = static_cast<double>(total_);
  const std::string label = fmt::format("{} {} of {}", verb_, short_size(part), short_size(whole));
  on_terminal ? bar_.show(part, whole, label) : fmt::print(stderr, "{}\n", label);
}

}  // namespace allot::remote
