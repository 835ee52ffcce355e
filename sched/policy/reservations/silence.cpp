#include "policy/reservations/silence.h"

namespace allot::policy {
namespace {

// After requests that have failed, a client waits for up to this long.
constexpr Seconds longest_back_off{4 * 3600};

}  // namespace

Hearing after_hearing(Hearing before, TimePoint latest_contact,
                      const DedicatedHosts& dedicated_hosts) {
  const bool was_deaf = before.last != TimePoint{} &&
                        latest_contact - before.last > dedicated_hosts.longest_silence() / 2;
  return {latest_contact, was_deaf ? latest_contact : before.deaf_until};
}

bool has_gone(const Node& node, const Hearing& hearing, const DedicatedHosts& dedicated_hosts) {
  const bool may_be_backing_off =
      node.seen < hearing.deaf_until && hearing.last - hearing.deaf_until < longest_back_off;
  return dedicated_hosts.hosts.contains(node.host) && !may_be_backing_off &&
         hearing.last - node.seen > dedicated_hosts.longest_silence();
}

}  // namespace allot::policy
