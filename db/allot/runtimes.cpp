#include "db/allot/runtimes.h"

#include <tuple>

#include "base/text.h"
#include "db/core/bulk.h"
#include "db/core/schema.h"
#include "model/hosts/records.h"

namespace allot::db {
namespace {

std::string encode(std::span<const Sample> samples) {
  std::string text;
  for (const Sample& sample : samples) {
    text += fmt::format("{} {} {} {};", number(sample.result), number(sample.state),
                        sample.estimate.value, sample.elapsed.count());
  }
  return text;
}

std::vector<Sample> decode(std::string_view text) {
  const std::vector<std::string_view> words = split(text, " ;");
  const auto value = [&](std::size_t at) { return to_number(words[at]).value_or(0); };
  std::vector<Sample> samples;
  for (std::size_t at = 0; at + 4 <= words.size(); at += 4) {
    samples.push_back({ResultId{static_cast<std::int64_t>(value(at))},
                       static_cast<Sample::State>(static_cast<int>(value(at + 1))),
                       Fpops{value(at + 2)}, Seconds{value(at + 3)}});
  }
  return samples;
}

Sample::State judged_state(Outcome outcome, Validation validation, bool outlier) {
  if (outcome == Outcome::validate_error || validation == Validation::invalid)
    return Sample::State::invalid;
  if (outlier) return Sample::State::outlier;
  const bool undecided =
      validation == Validation::pending || validation == Validation::inconclusive;
  return undecided ? Sample::State::pending : Sample::State::valid;
}

Sql within(const RuntimeScope& scope, const Sql& of_app, const char* version_column) {
  Sql condition("TRUE");
  if (scope.app != AppId{}) condition += Sql(" AND {}", of_app);
  if (scope.version != VersionId{}) {
    condition += Sql(" AND {} = {}", Sql::trusted(version_column), scope.version);
  }
  if (scope.host != HostId{}) condition += Sql(" AND host_id = {}", scope.host);
  return condition;
}

}  // namespace

void load_runtimes(Connection& connection, std::span<const HostId> hosts, RuntimesByHost& found) {
  for (const HostId host : hosts) found[host];
  if (hosts.empty()) return;
  connection.defer_each(Sql("SELECT host_id, version_key, app_id, stock_samples, updated, samples"
                            " FROM allot_runtime WHERE host_id IN ({})",
                            hosts),
                        [&](Row& row) {
                          Runtimes& runtimes = found[row.get<HostId>()];
                          Runtime& runtime = runtimes[row.get<VersionId>()];
                          row.read(runtime.app, runtime.stock_samples, runtime.updated);
                          runtime.samples = decode(row.get<std::string>());
                        });
}

void store_runtimes(Connection& connection, const RuntimesByHost& before,
                    const RuntimesByHost& after) {
  std::vector<Cells> rows;
  for_each_change(before, after, [&](HostId host, VersionId key, const Runtime& runtime) {
    rows.push_back({{"host_id", host},
                    {"version_key", key},
                    {"app_id", runtime.app},
                    {"stock_samples", runtime.stock_samples},
                    {"updated", runtime.updated},
                    {"samples", encode(runtime.samples)}});
  });
  upsert_rows(connection, "allot_runtime", rows, 2);
}

void load_judgements(Connection& connection, const std::vector<ResultId>& results,
                     Judgements& judgements) {
  for (const ResultId result : results) judgements[result] = Sample::State::valid;
  in_batches(results, [&](auto batch) {
    connection.defer_each(
        Sql("SELECT id, outcome, validate_state, runtime_outlier FROM result WHERE id IN ({})",
            batch),
        [&judgements](Row& row) {
          const auto result = row.get<ResultId>();
          const auto outcome = row.get<Outcome>();
          const auto validation = row.get<Validation>();
          judgements[result] = judged_state(outcome, validation, row.get<bool>());
        });
  });
}

void load_votes(Connection& connection, std::span<const Hardware> hardware,
                std::vector<Vote>& votes) {
  if (hardware.empty()) return;
  connection.defer_each(Sql("SELECT hardware, version_key, app_id, seat, host_id, seconds_per_flop"
                            " FROM allot_vote WHERE hardware IN ({})",
                            hardware),
                        [&](Row& row) {
                          Vote& vote = votes.emplace_back();
                          row.read(vote.hardware, vote.version, vote.app, vote.user, vote.host,
                                   vote.seconds_per_flop);
                        });
}

void store_votes(Connection& connection, std::vector<Vote> votes) {
  // In the key's order, so that two servers do not deadlock over popular hardware.
  std::ranges::stable_sort(votes, {}, [](const Vote& vote) {
    return std::tuple(vote.hardware, vote.version, vote.seat());
  });
  std::vector<Cells> rows;
  for (const Vote& vote : votes) {
    if (vote.seconds_per_flop == 0) {
      connection.defer(Sql("DELETE FROM allot_vote WHERE host_id = {} AND version_key = {}",
                           vote.host, vote.version));
      continue;
    }
    rows.push_back({{"hardware", vote.hardware},
                    {"version_key", vote.version},
                    {"seat", vote.seat()},
                    {"app_id", vote.app},
                    {"host_id", vote.host},
                    {"seconds_per_flop", vote.seconds_per_flop}});
  }
  upsert_rows(connection, "allot_vote", rows, 3);
}

std::size_t forget_runtimes(Connection& connection, const RuntimeScope& scope) {
  const Sql condition = within(scope, Sql("app_id = {}", scope.app), "version_key");
  connection.execute(Sql("DELETE FROM allot_vote WHERE {}", condition));
  return connection.execute(Sql("DELETE FROM allot_runtime WHERE {}", condition));
}

void forget_stock_aprs(Connection& connection, const RuntimeScope& scope) {
  const Sql of_app(
      "(app_version_id IN (SELECT id FROM app_version WHERE appid = {0})"
      " OR app_version_id DIV {1} = {0})",
      scope.app, anonymous_keys_per_app);
  connection.execute(
      Sql("UPDATE host_app_version SET et_n = 0, et_avg = 0, et_var = 0, et_q = 0 WHERE {}",
          within(scope, of_app, "app_version_id")));
}

// Those pages set min_avg_pfc to 0, and the feeder later sets it again.
void follow_stock_resets(Connection& connection) {
  std::map<AppId, bool> changed;
  connection.each(Sql("SELECT a.id, a.min_avg_pfc = 0 FROM app a LEFT JOIN allot_state s"
                      " ON s.name = CONCAT('was_reset:', a.id)"
                      " WHERE (a.min_avg_pfc = 0) <> IFNULL(s.value, 0)"),
                  [&](Row& row) {
                    bool& is_reset = changed[row.get<AppId>()];
                    row.read(is_reset);
                  });
  for (const auto& [app, is_reset] : changed) {
    if (is_reset) forget_runtimes(connection, {.app = app});
    write_state(connection, fmt::format("was_reset:{}", number(app)), is_reset ? 1 : 0);
  }
}

void sweep_runtimes(Connection& connection) {
  constexpr int rows_per_step = 2000;
  const auto from = static_cast<std::int64_t>(read_state(connection, "swept_up_to"));
  const auto to = connection.value<std::int64_t>(
      Sql("SELECT host_id FROM allot_runtime WHERE host_id > {} ORDER BY host_id LIMIT {}, 1", from,
          rows_per_step));
  std::vector<RuntimeScope> orphans;
  connection.each(
      Sql("SELECT t.host_id, t.version_key FROM allot_runtime t"
          " LEFT JOIN host h ON h.id = t.host_id AND h.userid > 0"
          " LEFT JOIN app a ON a.id = t.app_id LEFT JOIN app_version v ON v.id = t.version_key"
          " WHERE t.host_id > {0} AND ({1} = 0 OR t.host_id <= {1})"
          " AND (h.id IS NULL OR a.id IS NULL OR (v.id IS NULL AND t.version_key DIV {2} <> "
          "t.app_id)"
          " OR t.updated < UNIX_TIMESTAMP() - {3})",
          from, to, anonymous_keys_per_app, Runtime::longest_memory),
      [&](Row& row) {
        RuntimeScope& orphan = orphans.emplace_back();
        row.read(orphan.host, orphan.version);
      });
  for (const RuntimeScope& orphan : orphans) forget_runtimes(connection, orphan);
  write_state(connection, "swept_up_to", static_cast<double>(to));
}

}  // namespace allot::db
