// A transaction's last step, and the only one that writes.
#include <algorithm>

#include "base/xml_fragment.h"
#include "db/stock/hosts.h"
#include "db/stock/results.h"
#include "project/accounts/limits.h"
#include "rpc/transaction.h"

namespace allot::rpc {

void Transaction::commit() {
  for (Member& member : members_) {
    db::detach_tasks(connection_, member.dropped, now_);
    store_preferences(connection_, member.request(), member.identity.user.id, member.preferences);
    assigned_.create_results(member.answer.reply, member.snapshot);
    member.files.store(connection_);
  }
  deliver_messages();

  std::vector<db::ResultChanges> changes;
  std::vector<db::Contact> contacts;
  db::HostAppVersionsByHost host_versions;
  project::FailedTasks failed;
  for (const Member& member : members_) {
    const Request& request = member.request();
    const Identity& identity = member.identity;
    const Plan& plan = member.answer.reply.plan;
    changes.push_back({identity.user, member.host(), member.answer.intake.receipts, plan});
    // A client that is given an id starts counting again.
    contacts.push_back({identity.host, request, identity.match == Match::id ? request.sequence : 0,
                        stored_cpid(request, identity.user), member.call.peer_address});
    failed.add_reported(identity.user.id, member.answer.intake.receipts);
    host_versions[member.host()] = plan.host_versions;
    update_holding(member, contacts.back().sequence);
    db::store_trickles(connection_, member.host(), request.trickles, now_);
  }
  db::store_results(connection_, changes, now_, settings().grace_period);
  runtimes_.store(connection_);
  dedicated_.store();
  holdings_.store();
  newcomers_.store();
  db::store_host_app_versions(connection_, host_versions_, host_versions);
  db::store_contacts(connection_, contacts, now_, context_.has_host_misc);
  failed.charge(connection_, settings().account_limits, now_);
  transaction_.commit();
}

void Transaction::deliver_messages() {
  if (!context_.project.options.deliver_messages) return;
  std::vector<HostId> hosts(members_.size());
  std::ranges::transform(members_, hosts.begin(), &Member::host);
  auto messages = db::take_messages(connection_, hosts);
  for (Member& member : members_) {
    for (std::string& message : messages[member.host()]) {
      if (const std::string fault = xml::fault_in_fragment(message); fault.empty()) {
        member.answer.reply.documents.push_back(std::move(message));
      } else {
        member.answer.warnings.push_back("a row of msg_to_host is damaged, and is not sent: " +
                                         fault);
      }
    }
  }
}

void Transaction::update_holding(const Member& member, int sequence) {
  std::vector<ResultId> ended;
  std::vector<ResultId> sent;
  ended.reserve(member.answer.intake.receipts.size());
  for (const Receipt& receipt : member.answer.intake.receipts)
    ended.push_back(receipt.ending.result);
  for (const Task& task : member.answer.reply.plan.tasks) {
    if (!task.resent) sent.push_back(task.job.result);
  }
  holdings_.update(member.identity.host, sequence, now_, std::move(ended), sent);
  newcomers_.add(member.snapshot.user, static_cast<int>(sent.size()));
}

}  // namespace allot::rpc
