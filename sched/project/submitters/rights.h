// What a submitter may ask for. Everything throws SubmitError, and lets the admin pass.
#pragma once

#include "model/catalog.h"
#include "project/batches/names.h"
#include "project/jobs/batch_spec.h"
#include "project/jobs/submit_error.h"

namespace allot::project {

inline constexpr std::size_t most_jobs_of_a_submission = 1'000'000;

// To a submitter, an app that it may not use does not exist.
[[nodiscard]] App app_for(db::Connection& connection, const Requester& requester,
                          const std::string& name);

[[nodiscard]] SubmitError no_such_app(const std::string& name, const std::vector<std::string>& own);

// The names of those that it may use.
[[nodiscard]] std::vector<std::string> apps_of(db::Connection& connection,
                                               const db::Submitter& submitter);

// Makes the submitter the owner, and turns its names into the stored ones.
void hold_to_rights(db::Connection& connection, BatchSpec& spec);

void require_right_to_retry(db::Connection& connection, const Requester& requester,
                            const Named& named);

// By the stock `user_submit.max_jobs_in_progress`, once the new ones have been added.
void require_few_enough_jobs(db::Connection& connection, const db::Submitter& submitter);

}  // namespace allot::project
