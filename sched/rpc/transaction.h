#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "context/request_context.h"
#include "db/allot/holdings.h"
#include "db/allot/newcomers.h"
#include "db/stock/host_app_versions.h"
#include "rpc/hosts/identify.h"
#include "rpc/hosts/preferences.h"
#include "rpc/hosts/runtimes.h"
#include "rpc/jobs/assigned_jobs.h"
#include "rpc/jobs/claim.h"
#include "rpc/jobs/dedicated_polls.h"
#include "rpc/jobs/host_files.h"

namespace allot::rpc {

struct GroupContext {
  db::Connection& connection;
  bool has_host_misc = false;
  const config::Project& project;
  std::shared_ptr<const Catalog> catalog;
  CachedJobs cached;
  TimePoint now;
  db::Locking locking = db::Locking::wait;
};

struct GroupOutcome {
  Allocated allocated;
  std::vector<RequestContext*> postponed;  // Their hosts already had a call in this group.
};

// A group of requests in one database transaction, in three steps: load, decide and commit. The
// first two read and lock. What they learn and choose is written by the third alone, so a dry run
// simply leaves it out.
class Transaction {
 public:
  using Allocate = std::function<Allocated(std::span<Applicant>)>;

  explicit Transaction(const GroupContext& context);

  // Builds a snapshot for each call that has an identity, and takes its reports into that.
  void load(std::span<RequestContext* const> calls, Identities identities);
  [[nodiscard]] std::vector<policy::Snapshot*> snapshots();

  // Makes each reply, with the jobs that `allocate` gives it.
  void decide(const Allocate& allocate);

  void commit();

  // Gives each call its answer. Until then none has been changed, so a failed group can be
  // repeated.
  GroupOutcome finish() &&;

 private:
  // A call whose host is known and locked.
  struct Member {
    RequestContext& call;
    Identity identity;
    policy::Snapshot snapshot;
    Answer answer;
    HostFiles files;
    PreferenceNews preferences;
    std::vector<HeldTask> dropped;  // By a host that has detached.

    [[nodiscard]] const Request& request() const { return call.request; }
    [[nodiscard]] HostId host() const { return identity.host.id; }
  };

  static constexpr std::size_t longest_result_name = 255;

  [[nodiscard]] const Settings& settings() const { return context_.project.options.scheduling; }
  [[nodiscard]] bool may_get_work(const Member& member) const;

  void admit(std::span<RequestContext* const> calls, Identities identities);
  void join(RequestContext& call, Identity identity);
  void ask_about_hosts();
  [[nodiscard]] policy::ResultsByName lock_reported();
  void load_held_tasks(const policy::ResultsByName& reported);
  void count_new_accounts();
  void learn();
  void settle_key(Member& member) const;
  void find_stale_jobs();
  void look_for_peers(policy::Snapshot& snapshot);
  void look_for_weak_cards(Member& member);

  [[nodiscard]] bool load_texts();  // False if it has set a job aside.
  void choose_aborts();

  void deliver_messages();
  void update_holding(const Member& member, int sequence);
  [[nodiscard]] Answer answer_for(Member& member) const;

  const GroupContext& context_;
  db::Connection& connection_;
  TimePoint now_;
  db::Transaction transaction_{connection_, db::Pipelined::yes};
  AssignedJobs assigned_;
  DedicatedPolls dedicated_;
  RuntimeModels runtimes_;
  db::Holdings holdings_{connection_};
  db::Newcomers newcomers_{connection_};
  db::HostAppVersionsByHost host_versions_;
  Outlooks outlooks_;
  std::optional<FleetUse> fleet_use_;
  std::deque<Member> members_;
  std::vector<std::pair<RequestContext*, Status>> turned_away_;
  GroupOutcome outcome_;
};

}  // namespace allot::rpc
