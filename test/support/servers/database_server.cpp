#include "support/servers/database_server.h"

#include <cstdlib>

#include <unistd.h>

#include "db/stock/admin.h"
#include "stack/mariadb.h"

namespace allot::test {

DatabaseServer& DatabaseServer::instance() {
  static DatabaseServer server;
  return server;
}

void DatabaseServer::start() {
  if (process_) return;
  const char* mysqld = std::getenv("ALLOT_TEST_MYSQLD");
  // Each test makes some sixty tables, and these spare it their files.
  std::vector<std::string> all{"--innodb-flush-method=nosync", "--innodb-log-file-size=32M",
                               "--innodb-file-per-table=0", "--loose-debug-no-sync"};
  all.insert(all.end(), options.begin(), options.end());
  process_ = std::make_unique<Process>(mysqld != nullptr
                                           ? start_mysql(mysqld)
                                           : stack::start({.folder = folder_.path(),
                                                           .log = folder_.path() / "mariadb.out",
                                                           .login = login,
                                                           .options = all}));
}

Process DatabaseServer::start_mysql(const std::string& program) const {
  const fs::path& folder = folder_.path();
  Command command{.arguments = {program, "--no-defaults", "--datadir=" + (folder / "data").string(),
                                "--tmpdir=" + folder.string(), "--innodb-flush-method=nosync",
                                "--skip-log-bin"},
                  .directory = folder,
                  .output = folder / "mysql.out"};
  if (geteuid() == 0) command.arguments.emplace_back("--user=root");
  if (!fs::exists(folder / "data")) {
    Command install = command;
    install.arguments.emplace_back("--initialize-insecure");
    Process(install).require_success();
  }

  write_file(folder / "setup.sql", db::database_setup_script(login));
  command.arguments.insert(
      command.arguments.end(),
      {"--bind-address=127.0.0.1", "--port=" + std::to_string(port), "--socket=mysql.sock",
       "--mysqlx=OFF", "--skip-name-resolve", "--init-file=" + (folder / "setup.sql").string()});
  command.arguments.insert(command.arguments.end(), options.begin(), options.end());
  Process process(command);
  process.await([&] {
    try {
      return db::Connection(login).value<bool>(db::Sql("SELECT 1"));
    } catch (const db::Error&) {
      return false;
    }
  });
  return process;
}

}  // namespace allot::test
