#include "project/submitters/rights.h"

#include <fmt/ranges.h>

#include "db/stock/catalog.h"
#include "project/apps/apps.h"
#include "project/submitters/quota.h"

namespace allot::project {

App app_for(db::Connection& connection, const Requester& requester, const std::string& name) {
  if (!requester.submitter) return find_app(connection, name);
  const Catalog catalog = db::load_catalog(connection);
  const App* app = catalog.app_named(name);
  if (app != nullptr && requester.submitter->may_use(app->id)) return *app;
  throw no_such_app(name, apps_of(connection, *requester.submitter));
}

SubmitError no_such_app(const std::string& name, const std::vector<std::string>& own) {
  return {SubmitError::Kind::not_found,
          fmt::format("you have no app named {}; {}", name,
                      own.empty() ? "ask the admin for one"
                                  : fmt::format("yours are {}", fmt::join(own, ", ")))};
}

std::vector<std::string> apps_of(db::Connection& connection, const db::Submitter& submitter) {
  std::vector<std::string> names;
  for (const auto& [id, app] : db::load_catalog(connection).apps) {
    if (submitter.may_use(id)) names.push_back(app.name);
  }
  return names;
}

void hold_to_rights(db::Connection& connection, BatchSpec& spec) {
  using enum SubmitError::Kind;
  const Requester& requester = spec.requester;
  if (!requester.submitter) return;
  std::ignore = app_for(connection, requester, spec.app);
  if (!spec.job_class.empty() || spec.owner != UserId{})
    throw SubmitError(forbidden, "only the admin can give a batch a class or another user");
  if (spec.jobs.size > most_jobs_of_a_submission) {
    throw SubmitError(too_large, fmt::format("a submission can have {} jobs, not {}",
                                             most_jobs_of_a_submission, spec.jobs.size));
  }
  spec.owner = requester.submitter->id;
  const auto stored = [&](const std::string& name) {
    return name.empty() ? name : requester.stored_name(name);
  };
  spec.batch = stored(spec.batch.value_or(""));
  spec.job_name = stored(spec.job_name);
  if (spec.input_template) spec.input_template->batch = 0;
}

void require_right_to_retry(db::Connection& connection, const Requester& requester,
                            const Named& named) {
  if (!requester.submitter) return;
  for (const AppId app : db::apps_of(connection, named.batches, named.jobs)) {
    if (!requester.submitter->may_use(app))
      throw SubmitError(SubmitError::Kind::forbidden,
                        "you may no longer use the app of these jobs");
  }
  if (const double room = room_left(connection, *requester.submitter); room < 0)
    throw quota_exceeded(room);
}

void require_few_enough_jobs(db::Connection& connection, const db::Submitter& submitter) {
  const std::int64_t most = submitter.most_unfinished_jobs;
  if (most <= 0 || db::unfinished_jobs_of(connection, submitter.id) <= most) return;
  throw SubmitError(SubmitError::Kind::over_quota,
                    fmt::format("you may have {} unfinished jobs at a time", most));
}

}  // namespace allot::project
