#include "db/connection.h"

#include <charconv>

#include <cppconn/connection.h>
#include <cppconn/driver.h>
#include <cppconn/exception.h>
#include <cppconn/resultset.h>
#include <cppconn/statement.h>

namespace allot::db {
namespace {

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

sql::Connection* connect(const DatabaseLogin& login, Seconds patience) {
  // The driver fills an unlocked table on first use.
  static sql::Driver* const driver = get_driver_instance();
  const int seconds = static_cast<int>(patience.count());
  sql::ConnectOptionsMap options;
  options["hostName"] = sql::SQLString(address_of(login.host));
  options["userName"] = sql::SQLString(login.user);
  options["password"] = sql::SQLString(login.password);
  if (!login.name.empty()) options["schema"] = sql::SQLString(login.name);
  options["OPT_CHARSET_NAME"] = sql::SQLString("utf8mb4");
  options["OPT_CONNECT_TIMEOUT"] = 5;
  options["OPT_READ_TIMEOUT"] = seconds;
  options["OPT_WRITE_TIMEOUT"] = seconds;
  options["CLIENT_FOUND_ROWS"] = true;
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

Connection::Connection(const DatabaseLogin& login, Seconds patience) {
  translating_errors([&] {
    connection_.reset(connect(login, patience));
    statement_.reset(connection_->createStatement());
  });
  // Outside strict mode the server repairs text that a column cannot hold, where it would
  // otherwise refuse a whole group of requests for one host's name. It also gives the many stock
  // columns that have no default a zero.
  execute(Sql("SET NAMES utf8mb4, sql_mode = '', innodb_lock_wait_timeout = 10"));
  execute(Sql("SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED"));
}

Connection::~Connection() = default;

std::size_t Connection::execute(const Sql& statement) {
  return translating_errors(
      [&] { return static_cast<std::size_t>(statement_->executeUpdate(statement.text())); });
}

std::int64_t Connection::insert(const Sql& statement) {
  execute(statement);
  return value<std::int64_t>(Sql("SELECT LAST_INSERT_ID()"));
}

void Connection::each(const Sql& query, const std::function<void(Row&)>& visit) {
  translating_errors([&] {
    const std::unique_ptr<sql::ResultSet> rows(statement_->executeQuery(query.text()));
    while (rows->next()) {
      Row row(*rows);
      visit(row);
    }
  });
}

Transaction::Transaction(Connection& connection) : connection_(connection) {
  connection_.execute(Sql("BEGIN"));
}

Transaction::~Transaction() {
  try {
    if (open_) connection_.execute(Sql("ROLLBACK"));
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // The session is gone, and the server has rolled back for it.
  }
}

void Transaction::commit() {
  connection_.execute(Sql("COMMIT"));
  open_ = false;
}

}  // namespace allot::db
