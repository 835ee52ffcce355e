#include "project/submitters/quota.h"

#include <algorithm>

#include "base/format.h"
#include "db/batches/pauses.h"

namespace allot::project {

double room_left(db::Connection& connection, const db::Submitter& submitter) {
  return submitter.disk_quota - db::disk_use(connection, submitter.id);
}

SubmitError quota_exceeded(double room) {
  return {
      SubmitError::Kind::over_quota,
      fmt::format("this would pass your disk quota, of which your batches leave {}; collect and "
                  "delete some of them, or ask the admin for more",
                  short_size(std::max(0.0, room)))};
}

SubmitError files_exceed_quota(double quota) {
  return {SubmitError::Kind::over_quota,
          fmt::format("the files take more than the {} that your disk quota has for them; ask the "
                      "admin for more",
                      short_size(std::max(0.0, quota)))};
}

std::vector<int> pause_batches_past_quota(db::Connection& connection) {
  std::vector<int> paused;
  for (const db::Submitter& submitter : db::load_submitters(connection)) {
    const std::vector<int> running = db::running_batches_of(connection, submitter.id);
    if (running.empty() || room_left(connection, submitter) >= 0) continue;
    const std::string reason = fmt::format(
        "its submitter's batches have outgrown the disk quota of {}. Collect and delete some of "
        "them, or ask the admin for more.",
        short_size(submitter.disk_quota));
    std::ranges::copy_if(running, std::back_inserter(paused),
                         [&](int batch) { return db::pause_batch(connection, batch, reason); });
  }
  return paused;
}

}  // namespace allot::project
