#include "db/batches/purging.h"

#include "db/core/bulk.h"
#include "db/core/schema.h"
#include "model/jobs/workunit.h"

namespace allot::db {

// Workunits are made in the order of their ids, so the first young one ends a round.
std::vector<RestingJob> next_resting_jobs(Connection& connection, TimePoint made_before,
                                          std::size_t most) {
  constexpr std::string_view cursor = "purged_up_to";
  const auto from = static_cast<std::int64_t>(read_state(connection, cursor));
  const Sql rest("workunit FORCE INDEX (PRIMARY) WHERE id > {} ORDER BY id", from);
  std::vector<RestingJob> jobs;
  std::size_t old = 0;
  WorkunitId last{};
  // One from the future was made by a clock that has since been set back.
  const Sql is_old("(create_time <= {} OR create_time > UNIX_TIMESTAMP() + 86400)", made_before);
  if (connection.value<bool>(Sql("SELECT {} FROM {} LIMIT 1", is_old, rest))) {
    connection.each(
        Sql("SELECT {}, transition_time = {}, id, batch, canonical_resultid > 0,"
            " GREATEST(create_time, IFNULL(UNIX_TIMESTAMP(mod_time), 0)) FROM {} LIMIT {}",
            is_old, never, rest, most),
        [&](Row& row) {
          if (!row.get<bool>()) return;
          const bool rests = row.get<bool>();
          RestingJob job;
          row.read(job.id, job.batch, job.has_answer, job.last_change);
          ++old;
          last = job.id;
          if (rests) jobs.push_back(job);
        });
  }
  const std::int64_t to = old == most ? number(last) : 0;
  if (to != from) write_state(connection, cursor, static_cast<double>(to));
  return jobs;
}

void drop_assignments_of(Connection& connection, const std::vector<WorkunitId>& jobs) {
  if (!jobs.empty())
    connection.execute(Sql("DELETE FROM assignment WHERE workunitid IN ({})", jobs));
}

void purge_messages(Connection& connection, TimePoint before) {
  for (const char* table : {"msg_from_host", "msg_to_host"}) {
    const auto ids = connection.column<std::int64_t>(
        Sql("SELECT id FROM {} WHERE handled <> 0 AND create_time < {} LIMIT 100000",
            Sql::trusted(table), before));
    in_batches(ids, [&](auto some) {
      connection.execute(Sql("DELETE FROM {} WHERE id IN ({})", Sql::trusted(table), some));
    });
  }
}

void note_spare_files(Connection& connection, const JobFiles& files) {
  for (const bool is_template : {false, true}) {
    const std::set<std::string>& names = is_template ? files.templates : files.inputs;
    in_batches(std::vector(names.begin(), names.end()), [&](auto some) {
      Sql rows;
      for (const std::string& name : some) rows.add(Sql("({}, {})", is_template, name));
      connection.execute(Sql("INSERT IGNORE INTO allot_spare_file VALUES {}", rows));
    });
  }
}

JobFiles spare_files(Connection& connection, std::size_t most) {
  JobFiles files;
  connection.each(Sql("SELECT is_template, name FROM allot_spare_file LIMIT {}", most),
                  [&](Row& row) {
                    std::set<std::string>& names = row.get<bool>() ? files.templates : files.inputs;
                    names.insert(row.get<std::string>());
                  });
  return files;
}

void forget_spare_files(Connection& connection, const JobFiles& files) {
  for (const bool is_template : {false, true}) {
    const std::set<std::string>& names = is_template ? files.templates : files.inputs;
    in_batches(std::vector(names.begin(), names.end()), [&](auto some) {
      connection.execute(Sql("DELETE FROM allot_spare_file WHERE is_template = {} AND name IN ({})",
                             is_template, some));
    });
  }
}

WorkunitId newest_workunit(Connection& connection) {
  return connection.value<WorkunitId>(Sql("SELECT MAX(id) FROM workunit"));
}

WorkunitId visit_next_jobs(
    Connection& connection, WorkunitId after,
    const std::function<void(const std::string&, const std::string&)>& visit) {
  connection.each(Sql("SELECT id, xml_doc, result_template_file FROM workunit FORCE INDEX (PRIMARY)"
                      " WHERE id > {} ORDER BY id LIMIT 2000",
                      after),
                  [&](Row& row) {
                    std::string xml;
                    std::string outputs;
                    row.read(after, xml, outputs);
                    visit(xml, outputs);
                  });
  return after;
}

}  // namespace allot::db
