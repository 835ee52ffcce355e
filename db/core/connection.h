#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <vector>

#include "db/core/sql.h"
#include "model/settings.h"

namespace sql {
class Connection;
class ResultSet;
class Statement;
}  // namespace sql

namespace allot::db {

class Error : public std::runtime_error {
 public:
  static constexpr int not_ready = 1047;
  static constexpr int duplicate_key = 1062;
  static constexpr int no_such_table = 1146;
  static constexpr int lock_timeout = 1205;
  static constexpr int deadlock = 1213;

  Error(const std::string& message, int code) : std::runtime_error(message), code_(code) {}

  [[nodiscard]] int code() const { return code_; }

  // Another transaction won a race. The same work may succeed at once.
  [[nodiscard]] bool is_conflict() const { return code_ == deadlock || code_ == 1020; }

  [[nodiscard]] bool is_lock_timeout() const { return code_ == lock_timeout; }

  // A string could not be compared with a column, whose character set cannot hold it.
  [[nodiscard]] bool is_foreign_text() const {
    return code_ == 1267 || code_ == 1270 || code_ == 1271 || code_ == 1300 || code_ == 3854 ||
           code_ == 3988;
  }

  // The server cannot be reached, has stopped answering, or takes no writes: it has become a
  // replica, or is cut off from its cluster. Another connection may do better.
  [[nodiscard]] bool is_outage() const {
    return (code_ >= 2000 && code_ < 3000) || code_ == 1053 || code_ == 1927 || code_ == 4031 ||
           code_ == not_ready || code_ == 1180 || code_ == 1290 || code_ == 1836;
  }

 private:
  int code_;
};

// The columns of one row, read from left to right. NULL reads as zero or as empty.
class Row {
 public:
  explicit Row(sql::ResultSet& rows) : rows_(rows) {}

  template <class T>
  [[nodiscard]] T get() {
    if constexpr (std::is_same_v<T, std::string>) {
      return text();
    } else if constexpr (std::is_same_v<T, TimePoint>) {
      return TimePoint{std::chrono::seconds{integer()}};
    } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      return static_cast<T>(integer());
    } else {
      return T{real()};
    }
  }

  template <class... T>
  void read(T&... targets) {
    ((targets = get<T>()), ...);
  }

 private:
  std::string text();
  std::int64_t integer();
  double real();

  sql::ResultSet& rows_;
  std::uint32_t column_ = 0;
};

// One session, at READ COMMITTED, for one thread at a time. Every member throws Error. It never
// reconnects by itself: after an outage, open another.
class Connection {
 public:
  // `timeout` bounds the wait for any one answer. With fallback hosts, it connects to the first
  // server that takes writes.
  explicit Connection(const DatabaseLogin& login, Seconds timeout = Seconds{30});
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  // A node of a Galera cluster. Its locks hold off only its own sessions. Of two transactions on
  // different nodes one is rolled back if both really change some row, and otherwise both commit.
  [[nodiscard]] bool is_clustered() const { return clustered_; }

  // Returns the number of rows that the statement matched.
  std::size_t execute(const Sql& statement);

  // Returns the new row's id.
  std::int64_t insert(const Sql& statement);

  void each(const Sql& query, const std::function<void(Row&)>& visit);

  // The first column of every row.
  template <class T>
  [[nodiscard]] std::vector<T> column(const Sql& query) {
    std::vector<T> values;
    each(query, [&](Row& row) { values.push_back(row.get<T>()); });
    return values;
  }

  // The first column of the first row, or T{}.
  template <class T>
  [[nodiscard]] T value(const Sql& query) {
    const std::vector<T> values = column<T>(query);
    return values.empty() ? T{} : values.front();
  }

  // The same as execute() and each(), but while a Pipeline is open they wait, and share the round
  // trip of the next statement that does not. Their errors are then thrown from there.
  void defer(const Sql& statement, std::function<void(std::size_t matched)> check = {});
  void defer_each(const Sql& query, std::function<void(Row&)> visit);

  // Sends what has been deferred.
  void settle();

 private:
  friend class Pipeline;

  struct Deferred {
    std::function<void(std::size_t)> check;
    std::function<void(Row&)> visit;
  };

  void enqueue(const Sql& statement, Deferred deferred);
  void open(const DatabaseLogin& login, const std::string& host, Seconds timeout);
  void require_writable();
  [[nodiscard]] std::string status(std::string_view name);

  std::unique_ptr<sql::Connection> connection_;
  std::unique_ptr<sql::Statement> statement_;
  bool clustered_ = false;
  bool has_pipeline_ = false;
  Sql deferred_text_;
  std::vector<Deferred> deferred_;
};

// Lets statements be deferred. The server runs them in their order, and stops at the first that
// fails. Those that have not been settled when it ends are dropped.
class Pipeline {
 public:
  explicit Pipeline(Connection& connection);
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;
  ~Pipeline();

 private:
  Connection& connection_;
  bool is_nested_;
};

enum class Pipelined : std::uint8_t { no, yes };

// Rolls back unless committed.
class Transaction {
 public:
  explicit Transaction(Connection& connection, Pipelined pipelined = Pipelined::no);
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction();

  void commit();

 private:
  Connection& connection_;
  std::optional<Pipeline> pipeline_;
  bool open_ = true;
};

}  // namespace allot::db
