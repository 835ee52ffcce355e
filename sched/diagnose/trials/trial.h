// One request, decided by the scheduler's own code with some values changed.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "context/request_context.h"
#include "db/reports/history.h"
#include "rpc/dry_run.h"

namespace allot::diagnose {

// Each "name=value" names an option of config.xml or an element of a request.
class Changes {
 public:
  // Throws if one has no "=", or gives an option a wrong value.
  Changes(const std::vector<std::string>& assignments, const config::Project& project);

  [[nodiscard]] const std::shared_ptr<const config::Project>& project() const { return project_; }

  // Throws if the request lacks one of the elements.
  [[nodiscard]] std::string applied_to(std::string request) const;

 private:
  std::shared_ptr<const config::Project> project_;
  std::vector<std::pair<std::string, std::string>> elements_;
};

// Throws wire::BadRequest or db::Error.
class Trial {
 public:
  // The request as it stands.
  Trial(db::Connection& connection, const std::string& request, const Changes& changes,
        std::uint64_t seed, const rpc::DryRun& dry_run);

  // A kept request, as if its host sent it now and listed all the tasks that it should have. If it
  // asked for nothing, it asks for a task for each of its processors.
  Trial(db::Connection& connection, const db::KeptRequest& kept, const Changes& changes,
        std::uint64_t seed, rpc::DryRun dry_run);

  Trial(const Trial&) = delete;
  Trial& operator=(const Trial&) = delete;
  ~Trial() = default;

  // It has its messages.
  [[nodiscard]] const RequestContext& call() const { return call_; }
  [[nodiscard]] bool has_invented_demand() const { return invented_demand_; }

  // "3 tasks", or "no work. " and the message that the reply starts with.
  [[nodiscard]] std::string outcome() const;

  // "daily_quota", or "unknown_key". Empty if nothing was refused.
  [[nodiscard]] std::string reason() const;

 private:
  Request request_;
  RequestContext call_;
  bool invented_demand_ = false;
};

}  // namespace allot::diagnose
