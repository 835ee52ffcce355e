#include "rpc/jobs/host_files.h"

#include <algorithm>

#include "db/allot/queue.h"

namespace allot::rpc {
namespace {

// The client deletes a file only once its tasks are done with it.
constexpr Seconds time_to_make_room{4 * 3600};

std::vector<FileKey> keys_of(const std::vector<std::string>& names) {
  std::vector<FileKey> keys(names.size());
  std::ranges::transform(names, keys.begin(), file_key);
  return keys;
}

}  // namespace

HostFiles::HostFiles(const RequestContext& call)
    : seed_(call.seed),
      files_(policy::sort_files(call.request, call.project->options.scheduling.locality,
                                call.project->aux.files_to_delete, call.seed)) {}

void HostFiles::offer(db::Connection& connection, const QueueRules& rules,
                      policy::Snapshot& snapshot) {
  if (!snapshot.request.wants_work()) return;
  if (rules.files_in_names || !rules.apps_with_sticky_files.empty())
    snapshot.files = keys_of(files_.attracting);
  if (rules.files_in_names) suggested_ = db::advertised_file(connection, seed_);
  if (!suggested_.empty()) snapshot.suggested_file = file_key(suggested_);
}

void HostFiles::settle(db::Connection& connection, const policy::Snapshot& snapshot, Reply& reply) {
  reply.released_files = files_.unwanted;
  const Locality& locality = snapshot.settings.locality;
  if (!locality.is_on() || reply.plan.fills.empty()) return;
  tend_dry_files(connection, locality, reply);

  if (std::string name = policy::file_to_sacrifice(files_, reply.plan, snapshot.host.id);
      !name.empty()) {
    if (std::ranges::count(reply.released_files, name) == 0)
      reply.released_files.push_back(std::move(name));
    reply.delay = time_to_make_room;
  }
}

void HostFiles::tend_dry_files(db::Connection& connection, const Locality& locality, Reply& reply) {
  std::vector<std::string> dry = files_.attracting;
  const bool holds_suggested = std::ranges::count(dry, suggested_) > 0;
  if (!suggested_.empty() && !holds_suggested) dry.push_back(suggested_);
  const std::set<FileKey> with_work = db::files_with_work(connection, keys_of(dry));
  std::erase_if(dry, [&](const std::string& name) { return with_work.contains(file_key(name)); });

  dry_ = db::triggers_of(connection, dry);
  const std::set<std::string>& promised = dry_.promised;
  const bool unmet =
      std::ranges::any_of(reply.plan.fills, [](const Fill& fill) { return fill.left.open(); });
  if (unmet && !promised.empty()) reply.next_contact = locality.wait_period;
  if (locality.deletion_strategy != 1) return;
  for (const std::string& name : dry) {
    if (!promised.contains(name) && (name != suggested_ || holds_suggested))
      reply.released_files.push_back(name);
  }
}

}  // namespace allot::rpc
