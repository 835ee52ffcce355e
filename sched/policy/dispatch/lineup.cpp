#include "policy/dispatch/lineup.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <tuple>

#include "policy/dispatch/fair_shares.h"

namespace allot::policy {

void Lineup::remove(const Cursor& cursor) {
  const Cursor* const address = &cursor;
  cursors_.remove_if([&](const Cursor& other) { return &other == address; });
}

bool Lineup::is_active(const Cursor& cursor) const {
  const FileKey file = cursor.queue->file;
  return file == FileKey{} || planner_.has_file(file) ||
         (planner_.full_locality() && file == planner_.snapshot().suggested_file);
}

Appeal Lineup::appeal_of(const Cursor& cursor) const {
  const FileKey file = cursor.queue->file;
  const bool held = file != FileKey{} && planner_.has_file(file);
  Appeal appeal = appeal_of_job(cursor.bucket_appeal, cursor.job(), held ? file : FileKey{},
                                planner_.full_locality(), planner_.snapshot());
  if (file != FileKey{} && !held) appeal.pull = std::max(appeal.pull, Pull::suggested_file);
  return appeal;
}

std::optional<Appeal> Lineup::best_appeal() const {
  std::optional<Appeal> best;
  for (const Cursor& cursor : cursors_) {
    if (is_active(cursor)) best = std::max(best, std::optional(appeal_of(cursor)));
  }
  return best;
}

// `point`, from 0 to 1, becomes its place within that stream's share: a fair draw among the rest.
std::int64_t Lineup::stream_at(const Appeal& best, double& point) const {
  std::map<std::int64_t, double> shares;
  double total = 0;
  for (const Cursor& cursor : cursors_) {
    if (!is_active(cursor) || appeal_of(cursor) != best) continue;
    if (shares.emplace(cursor.job().stream, cursor.share).second) total += cursor.share;
  }
  double left = point * total;
  for (const auto& [stream, share] : shares) {
    point = left / share;
    left -= share;
    if (left < 0) return stream;
  }
  return shares.rbegin()->first;
}

bool Lineup::stands_before(const Cursor& a, const Cursor& b) const {
  const auto order = [&](const Cursor& cursor) {
    return std::tuple(planner_.file_rank(cursor.queue->file), cursor.job().place(),
                      cursor.job().result);
  };
  return order(a) < order(b);
}

Cursor* Lineup::first_of(const Appeal& best, std::optional<std::int64_t> stream) {
  Cursor* first = nullptr;
  for (Cursor& cursor : cursors_) {
    if (!is_active(cursor) || (stream && cursor.job().stream != stream) ||
        appeal_of(cursor) != best)
      continue;
    if (first == nullptr || stands_before(cursor, *first)) first = &cursor;
  }
  return first;
}

// Steps of the golden ratio from a random start: each pick is fair, and a long reply is evenly
// mixed. No counter is kept, so servers have nothing to agree on.
Cursor* Lineup::next(const std::function<bool(Cursor&)>& usable) {
  const bool sharing = planner_.snapshot().settings.feeder.sharing != Sharing::none;
  const auto sent = static_cast<double>(planner_.plan().tasks.size());
  double point = std::fmod(planner_.first_turn() + (sent * std::numbers::phi), 1);
  while (const std::optional<Appeal> best = best_appeal()) {
    const auto stream = sharing ? std::optional(stream_at(*best, point)) : std::nullopt;
    while (Cursor* first = first_of(*best, stream)) {
      if (usable(*first)) return first;
      remove(*first);
    }
  }
  return nullptr;
}

std::vector<Cursor*> Lineup::first_of_each_party(const std::function<bool(Cursor&)>& usable) {
  for (;;) {
    std::map<UserId, std::pair<Appeal, Cursor*>> best;
    bool any_selected = false;
    for (Cursor& cursor : cursors_) {
      if (!is_active(cursor)) continue;
      const Appeal appeal = appeal_of(cursor);
      any_selected = any_selected || appeal.selected;
      auto& [most, first] =
          best[party_of(UserId{cursor.job().stream}, *planner_.snapshot().fleet_use)];
      if (first != nullptr && (appeal == most ? !stands_before(cursor, *first) : appeal < most))
        continue;
      most = appeal;
      first = &cursor;
    }
    std::vector<Cursor*> firsts;
    bool all_usable = true;
    for (const auto& [party, entry] : best) {
      if (entry.first.selected != any_selected) continue;
      if (usable(*entry.second)) {
        firsts.push_back(entry.second);
      } else {
        remove(*entry.second);
        all_usable = false;
      }
    }
    if (all_usable) return firsts;
  }
}

}  // namespace allot::policy
