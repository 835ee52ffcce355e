#include "policy/lineup.h"

#include <cmath>
#include <map>
#include <numbers>
#include <tuple>

namespace allot::policy {

void Lineup::remove(const Cursor& cursor) {
  const Cursor* const address = &cursor;
  cursors_.remove_if([&](const Cursor& other) { return &other == address; });
}

bool Lineup::is_active(const Cursor& cursor) const {
  const FileKey file = cursor.queue->file;
  return file == FileKey{} || planner_.has_file(file) ||
         (planner_.full_locality() && file == planner_.situation().suggested_file);
}

Appeal Lineup::appeal_of(const Cursor& cursor) const {
  const FileKey file = cursor.queue->file;
  const bool held = file != FileKey{} && planner_.has_file(file);
  Appeal appeal = appeal_of_job(cursor.kind_appeal, cursor.job(), held ? file : FileKey{},
                                planner_.full_locality(), planner_.situation());
  if (file != FileKey{} && !held) appeal.pull = std::max(appeal.pull, Pull::suggested_file);
  return appeal;
}

// Steps of the golden ratio from a random start: each pick is fair, and a long reply is evenly
// mixed. No counter is kept, so servers have nothing to agree on.
std::int64_t Lineup::stream_in_turn(const Appeal& best) const {
  std::map<std::int64_t, double> shares;
  double total = 0;
  for (const Cursor& cursor : cursors_) {
    if (!is_active(cursor) || appeal_of(cursor) != best) continue;
    if (shares.emplace(cursor.job().stream, cursor.share).second) total += cursor.share;
  }
  const auto sent = static_cast<double>(planner_.plan().tasks.size());
  double point = std::fmod(planner_.first_turn() + (sent * std::numbers::phi), 1) * total;
  for (const auto& [stream, share] : shares) {
    point -= share;
    if (point < 0) return stream;
  }
  return shares.rbegin()->first;
}

Cursor* Lineup::next() {
  std::optional<Appeal> best;
  for (const Cursor& cursor : cursors_) {
    if (is_active(cursor)) best = std::max(best, std::optional(appeal_of(cursor)));
  }
  if (!best) return nullptr;
  const bool sharing = planner_.situation().settings.feeder.sharing != Sharing::none;
  const std::int64_t stream = sharing ? stream_in_turn(*best) : 0;

  const auto order = [&](const Cursor& cursor) {
    return std::tuple(planner_.file_rank(cursor.queue->file), cursor.job().place(),
                      cursor.job().result);
  };
  Cursor* first = nullptr;
  for (Cursor& cursor : cursors_) {
    if (!is_active(cursor) || (sharing && cursor.job().stream != stream) ||
        appeal_of(cursor) != *best)
      continue;
    if (first == nullptr || order(cursor) < order(*first)) first = &cursor;
  }
  return first;
}

}  // namespace allot::policy
