#include "db/core/connection.h"

#include <algorithm>
#include <charconv>
#include <exception>
#include <utility>

#include <cppconn/connection.h>
#include <cppconn/driver.h>
#include <cppconn/exception.h>
#include <cppconn/resultset.h>
#include <cppconn/statement.h>

#include "base/text.h"

namespace allot::db {
namespace {

constexpr std::size_t bytes_of_a_trip = 1U << 19U;

template <class Call>
auto translating_errors(const Call& call) {
  try {
    return call();
  } catch (const sql::SQLException& error) {
    throw Error(error.what(), error.getErrorCode());
  }
}

// As in the stock programs, "localhost" without a port means the client library's default socket.
std::string address_of(const std::string& host) {
  if (host.starts_with('/')) return "unix://" + host;
  if (host.empty() || host == "localhost") return "unix://";
  return "tcp://" + (host.starts_with("localhost:") ? "127.0.0.1" + host.substr(9) : host);
}

sql::Connection* connect(const DatabaseLogin& login, const std::string& host, Seconds timeout) {
  // The driver fills an unlocked table on first use.
  static sql::Driver* const driver = get_driver_instance();
  const int seconds = static_cast<int>(timeout.count());
  sql::ConnectOptionsMap options;
  options["hostName"] = sql::SQLString(address_of(host));
  options["userName"] = sql::SQLString(login.user);
  options["password"] = sql::SQLString(login.password);
  if (!login.name.empty()) options["schema"] = sql::SQLString(login.name);
  options["OPT_CHARSET_NAME"] = sql::SQLString("utf8mb4");
  options["OPT_CONNECT_TIMEOUT"] = std::clamp(seconds / 3, 1, 5);
  options["OPT_READ_TIMEOUT"] = seconds;
  options["OPT_WRITE_TIMEOUT"] = seconds;
  options["CLIENT_FOUND_ROWS"] = true;
  options["CLIENT_MULTI_STATEMENTS"] = true;
  if (!login.tls_authority.empty()) {
    // The connector ignores the modes that it is asked for. Only these two together make it refuse
    // a server that has no TLS, or the wrong name.
    options["sslCA"] = sql::SQLString(login.tls_authority);
    options["sslVerify"] = true;
  }
  if (!login.tls_certificate.empty()) options["sslCert"] = sql::SQLString(login.tls_certificate);
  if (!login.tls_key.empty()) options["sslKey"] = sql::SQLString(login.tls_key);
  return driver->connect(options);
}

template <class Number>
Number parse(const std::string& text) {
  Number value{};
  std::from_chars(text.data(), text.data() + text.size(), value);
  return value;
}

}  // namespace

// Numbers are read as text too: the connector's own conversions are slower, and round twice.
std::string Row::text() { return rows_.getString(++column_).asStdString(); }
std::int64_t Row::integer() { return parse<std::int64_t>(text()); }
double Row::real() { return parse<double>(text()); }

Connection::Connection(const DatabaseLogin& login, Seconds timeout) {
  std::vector<std::string> hosts{login.host};
  for (const std::string_view host : split(login.fallback_hosts, ", \t\r\n"))
    hosts.emplace_back(host);
  std::string failures;
  for (const std::string& host : hosts) {
    try {
      open(login, host, timeout);
      if (hosts.size() > 1) require_writable();
      return;
    } catch (const Error& error) {
      if (hosts.size() == 1) throw;
      failures += fmt::format("{}{}: {}", failures.empty() ? "" : "; ", host, error.what());
      if (&host == &hosts.back()) throw Error(failures, error.code());
    }
  }
}

void Connection::open(const DatabaseLogin& login, const std::string& host, Seconds timeout) {
  statement_.reset();
  translating_errors([&] {
    connection_.reset(connect(login, host, timeout));
    statement_.reset(connection_->createStatement());
  });
  if (!login.tls_authority.empty() && status("Ssl_cipher").empty())
    throw Error("the connection to the database is not encrypted", 0);

  // Text passes as bytes, as with the stock programs: many projects keep UTF-8 in latin1 columns.
  // Outside strict mode the server repairs text that a column cannot hold, where it would
  // otherwise refuse a whole group of requests for one host's name. It also gives the many stock
  // columns that have no default a zero. A wait for a lock ends before our timeout does, or
  // abandoned sessions would pile up behind it.
  const int third = std::max(1, static_cast<int>(timeout.count() / 3));
  const Pipeline pipeline(*this);
  defer(
      Sql("SET NAMES binary, sql_mode = '', innodb_lock_wait_timeout = {}, lock_wait_timeout = {}",
          std::min(third, 10), 2 * third));
  defer(Sql("SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED"));
  try {
    clustered_ = value<bool>(Sql("SELECT @@wsrep_on"));
  } catch (const Error& error) {
    constexpr int unknown_variable = 1193;
    if (error.code() != unknown_variable) throw;
    clustered_ = false;
  }
  // A host's next request may go to another node, which must know of its last.
  if (clustered_) execute(Sql("SET wsrep_sync_wait = 1"));
}

void Connection::require_writable() {
  if (value<bool>(Sql("SELECT @@read_only")) || (clustered_ && status("wsrep_ready") != "ON"))
    throw Error("the server takes no writes", Error::not_ready);
}

std::string Connection::status(std::string_view name) {
  std::string found;
  each(Sql("SHOW STATUS LIKE {}", name), [&](Row& row) { row.read(found, found); });
  return found;
}

Connection::~Connection() = default;

std::size_t Connection::execute(const Sql& statement) {
  std::size_t matched = 0;
  enqueue(statement, {.check = [&](std::size_t count) { matched = count; }});
  settle();
  return matched;
}

std::int64_t Connection::insert(const Sql& statement) {
  enqueue(statement, {});
  return value<std::int64_t>(Sql("SELECT LAST_INSERT_ID()"));
}

void Connection::each(const Sql& query, const std::function<void(Row&)>& visit) {
  enqueue(query, {.visit = visit});
  settle();
}

void Connection::defer(const Sql& statement, std::function<void(std::size_t)> check) {
  enqueue(statement, {.check = std::move(check)});
  if (!has_pipeline_) settle();
}

void Connection::defer_each(const Sql& query, std::function<void(Row&)> visit) {
  enqueue(query, {.visit = std::move(visit)});
  if (!has_pipeline_) settle();
}

// On Galera each statement travels alone. With several in a query, the fault test loses
// acknowledged reports there, probably through rollbacks that another node causes between two of
// them.
void Connection::enqueue(const Sql& statement, Deferred deferred) {
  if (clustered_ || deferred_text_.text().size() + statement.text().size() > bytes_of_a_trip)
    settle();
  deferred_text_.add(statement, ";");
  // The connector gives the count of the first statement alone.
  if (deferred.check && !deferred_.empty()) {
    deferred_.emplace_back();
    deferred_text_ += Sql(";SELECT ROW_COUNT()");
    deferred = {
        .visit = [check = std::move(deferred.check)](Row& row) { check(row.get<std::size_t>()); }};
  }
  deferred_.push_back(std::move(deferred));
}

// All answers are read before any is used, as a visitor may throw, or run statements of its own.
void Connection::settle() {
  if (deferred_.empty()) return;
  const std::vector<Deferred> sent = std::exchange(deferred_, {});
  std::vector<std::pair<std::unique_ptr<sql::ResultSet>, std::size_t>> answers;
  std::exception_ptr failure;
  try {
    translating_errors([&] {
      for (bool has_rows = statement_->execute(std::exchange(deferred_text_, {}).text());;
           has_rows = statement_->getMoreResults()) {
        if (has_rows) {
          answers.emplace_back(statement_->getResultSet(), 0);
        } else {
          answers.emplace_back(nullptr, statement_->getUpdateCount());
        }
        if (answers.size() == sent.size()) break;
      }
    });
  } catch (const Error&) {
    failure = std::current_exception();
  }
  translating_errors([&] {
    for (std::size_t i = 0; i < answers.size(); ++i) {
      const auto& [rows, matched] = answers[i];
      if (sent[i].check) sent[i].check(matched);
      while (sent[i].visit && rows && rows->next()) {
        Row row(*rows);
        sent[i].visit(row);
      }
    }
  });
  if (failure) std::rethrow_exception(failure);
}

Pipeline::Pipeline(Connection& connection)
    : connection_(connection), is_nested_(std::exchange(connection.has_pipeline_, true)) {}

Pipeline::~Pipeline() {
  connection_.has_pipeline_ = is_nested_;
  connection_.deferred_text_ = {};
  connection_.deferred_.clear();
}

Transaction::Transaction(Connection& connection, Pipelined pipelined) : connection_(connection) {
  if (pipelined == Pipelined::yes) pipeline_.emplace(connection);
  connection_.defer(Sql("BEGIN"));
}

Transaction::~Transaction() {
  pipeline_.reset();
  try {
    if (open_) connection_.execute(Sql("ROLLBACK"));
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // The session is gone, and the server has rolled back for it.
  }
}

// The deferred statements' checks must have passed before the server hears of the commit.
void Transaction::commit() {
  connection_.settle();
  pipeline_.reset();
  connection_.execute(Sql("COMMIT"));
  open_ = false;
}

}  // namespace allot::db
