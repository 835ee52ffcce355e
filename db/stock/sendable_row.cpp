#include "db/stock/sendable_row.h"

#include <algorithm>

#include "base/text.h"
#include "db/allot/fleet_use.h"
#include "model/hosts/records.h"

namespace allot::db {
namespace {

bool needs_labels(const QueueRules& rules) {
  return rules != QueueRules{.credentials = rules.credentials};
}

std::string_view between(std::string_view text, std::string_view open, std::string_view close) {
  const std::string_view rest = after(text, open);
  return trim(rest.substr(0, rest.find(close)));
}

void add_sticky_files(std::string_view document, std::vector<FileKey>& files) {
  for (; contains(document, "<file_info>"); document = after(document, "</file_info>")) {
    const std::string_view info = between(document, "<file_info>", "</file_info>");
    if (contains(info, "<sticky") && !contains(info, "<sticky>0"))
      files.push_back(file_key(between(info, "<name>", "</name>")));
  }
}

void read_labels(Row& row, const QueueRules& rules, SendableResult& job) {
  bool raised = false;
  std::string keywords;
  std::string name;
  std::string document;
  row.read(job.lot, job.created, job.stream, raised, job.size_class, keywords, name, document);
  job.order = rules.order;
  job.owner = UserId{rules.user_filter ? job.batch : 0};
  job.needs_reliable_host = rules.reliable_priority != 0 && job.priority >= rules.reliable_priority;
  job.needs_quick_host = rules.batch_acceleration && raised;
  if (!rules.size_classes) job.size_class = -1;
  for (const std::string_view word : split(keywords, " ")) {
    if (const auto id = dotted_numbers(word); !id.empty()) job.keywords.push_back(id.front());
  }
  if (const auto end = name.find("__"); end != std::string::npos)
    job.files.push_back(file_key(name.substr(0, end)));
  add_sticky_files(document, job.files);
  std::ranges::sort(job.files);
  job.files.erase(std::ranges::unique(job.files).begin(), job.files.end());
}

Sql stream_column(Sharing sharing) {
  switch (sharing) {
    case Sharing::apps:
      return Sql("w.appid");
    case Sharing::batches:
      return Sql("w.batch");
    case Sharing::submitters:
      return Sql("(SELECT b.user_id FROM batch b WHERE b.id = w.batch)");
    default:
      return Sql("0");
  }
}

}  // namespace

QueueRules queue_rules(Connection& connection, const Settings& settings) {
  // The same statement says whether there is a submitter, by an id that no app has. A former one
  // counts too, or every job that it has left would change its bucket.
  Sql query("SELECT id FROM app WHERE locality_scheduling = 1");
  if (wants_fair_shares(settings)) {
    query +=
        Sql(" UNION ALL (SELECT 0 FROM user_submit LIMIT 1)"
            " UNION ALL (SELECT 0 FROM allot_submitter LIMIT 1)");
  }
  auto apps = connection.column<AppId>(query);
  const bool has_submitter = std::erase(apps, AppId{}) > 0;
  return {.order = settings.feeder.order,
          .sharing = has_submitter ? Sharing::submitters : settings.feeder.sharing,
          .reliable_priority = settings.reliability.priority,
          .user_filter = settings.user_filter,
          .batch_acceleration = settings.batch_acceleration,
          .size_classes = settings.size_classes,
          .keywords = settings.keywords,
          .files_in_names = settings.locality.is_on(),
          .credentials = settings.has_reservations,
          .apps_with_sticky_files = {apps.begin(), apps.end()}};
}

Sql rules_column() {
  return Sql(
      "(SELECT j.by_trust + 2 * j.trusted_only + 4 * j.needs_wrapper + 8 + 16 * j.known_only"
      " + 32 * j.cpus FROM allot_job j"
      " WHERE j.id = w.id)");
}

JobRules read_rules(Row& row) {
  const auto bits = row.get<unsigned>();
  return {.by_trust = (bits & 1U) != 0,
          .trusted_only = (bits & 2U) != 0,
          .needs_wrapper = (bits & 4U) != 0,
          .cpus = static_cast<int>(bits / 32),
          .is_ours = (bits & 8U) != 0,
          .known_only = (bits & 16U) != 0};
}

Sql fate_column() {
  using enum Holder::Fate;
  return Sql(
      "CASE WHEN c.outcome IN ({}, {}) THEN {} WHEN c.outcome IN ({}, {}) THEN {} ELSE {} END",
      Outcome::no_reply, Outcome::detached, silent, Outcome::client_error, Outcome::validate_error,
      failed, standing);
}

Sql ending_column() { return Sql("IF(c.received_time > 0, c.received_time, c.report_deadline)"); }

Sql job_columns(const QueueRules& rules) {
  Sql columns(
      "r.id, w.id, w.appid, r.priority, w.batch, w.rsc_fpops_est, w.rsc_fpops_bound,"
      " w.rsc_memory_bound, w.rsc_disk_bound, w.rsc_bandwidth_bound, w.delay_bound,"
      " w.app_version_id, w.app_version_num, w.hr_class, w.target_nresults,"
      " SUBSTRING(w.xml_doc, LOCATE('<buda_app_name>', w.xml_doc), 300), {}",
      rules_column());
  if (rules.credentials) {
    columns +=
        Sql(", (SELECT c.class FROM allot_batch_class c WHERE c.batch_id = w.batch), {}, "
            "GREATEST(w.create_time, 1)",
            stream_column(Sharing::submitters));
  }
  if (!needs_labels(rules)) return columns;
  return columns +=
         Sql(", r.random, r.create_time, {}, w.priority > 0, w.size_class, IF({}, w.keywords, ''), "
             "IF({}, w.name, ''), IF(w.appid IN ({}), w.xml_doc, '')",
             stream_column(rules.sharing), rules.keywords, rules.files_in_names,
             rules.apps_with_sticky_files);
}

SendableResult read_job(Row& row, const QueueRules& rules) {
  SendableResult job;
  row.read(job.result, job.workunit, job.app, job.priority, job.batch, job.estimate, job.bound,
           job.memory, job.disk, job.bandwidth, job.delay_bound, job.homogeneous_version,
           job.pinned_number, job.redundancy_class, job.copies);
  job.container = between(row.get<std::string>(), "<buda_app_name>", "</buda_app_name>");
  job.rules = read_rules(row);
  if (job.estimate.value <= 0) job.estimate = SendableResult{}.estimate;
  job.delay_bound = std::max(job.delay_bound, Seconds{1});
  if (rules.credentials) row.read(job.job_class, job.submitter, job.submitted);
  if (needs_labels(rules)) read_labels(row, rules, job);
  return job;
}

}  // namespace allot::db
