#include "db/stock/filesets.h"

#include "db/core/bulk.h"

namespace allot::db {
namespace {

void each_trigger(Connection& connection, const Sql& condition,
                  const std::function<void(Row&)>& visit) {
  try {
    connection.each(Sql("SELECT f.name, t.id, t.no_work_available FROM fileset f JOIN "
                        "sched_trigger t ON t.fileset_id = f.id WHERE {}",
                        condition),
                    visit);
  } catch (const Error& error) {
    if (error.code() != Error::no_such_table && !error.is_foreign_text()) throw;
  }
}

}  // namespace

std::string advertised_file(Connection& connection, std::uint64_t seed) {
  std::string name;
  each_trigger(connection,
               Sql("t.work_available = 1 ORDER BY CRC32(CONCAT(t.id, ' ', {})) LIMIT 1", seed),
               [&](Row& row) { row.read(name); });
  return name;
}

Triggers triggers_of(Connection& connection, const std::vector<std::string>& files) {
  Triggers triggers;
  in_batches(files, [&](auto batch) {
    each_trigger(connection, Sql("f.name IN ({})", batch), [&](Row& row) {
      auto name = row.get<std::string>();
      triggers.ids.push_back(row.get<std::int64_t>());
      if (!row.get<bool>()) triggers.promised.insert(std::move(name));
    });
  });
  return triggers;
}

void ask_for_more_work(Connection& connection, const Triggers& triggers) {
  in_batches(triggers.ids, [&](auto ids) {
    connection.execute(
        Sql("UPDATE sched_trigger SET need_work = need_work OR NOT no_work_available,"
            " working_set_removal = working_set_removal OR no_work_available WHERE id IN ({})",
            ids));
  });
}

}  // namespace allot::db
