#include "stack/mariadb.h"

#include <unistd.h>

#include "base/digest.h"
#include "base/text.h"
#include "db/stock/admin.h"

namespace allot::stack {
namespace {

Command command_for(const char* program, const MariaDb& server, const fs::path& data) {
  Command command{
      .arguments = {program, "--no-defaults", "--datadir=" + data.string(), "--skip-name-resolve"},
      .directory = server.folder,
      .output = server.log};
  // A server that starts deletes every temporary table in its tmpdir, other servers' too.
  command.arguments.emplace_back("--tmpdir=.");
  if (geteuid() == 0) command.arguments.emplace_back("--user=root");
  command.arguments.insert(command.arguments.end(), server.options.begin(), server.options.end());
  return command;
}

// Made under a name of its own, because an interrupted set-up is unfinished and may even still be
// running. The script cannot cope with blanks in its arguments, so the path is a relative one.
void install(const MariaDb& server) {
  const std::string draft = "./drafts/" + random_token();
  fs::create_directories(server.folder / draft);
  Command command = command_for("mariadb-install-db", server, draft);
  command.arguments.emplace_back("--skip-test-db");
  Process(command).require_success();
  fs::rename(server.folder / draft, server.folder / "data");
  std::error_code still_in_use;
  fs::remove_all(server.folder / "drafts", still_in_use);
}

}  // namespace

bool accepts(const DatabaseLogin& login) {
  try {
    const db::Connection connection(login);
    return true;
  } catch (const db::Error&) {
    return false;
  }
}

Process start(const MariaDb& server) {
  const fs::path folder = fs::absolute(server.folder);
  fs::create_directories(folder);
  if (!fs::exists(folder / "data")) install(server);

  const fs::path script = folder / "setup.sql";
  write_file(script, db::database_setup_script(server.login), owner_only);
  Command command = command_for("mariadbd", server, folder / "data");
  command.record = server.record;
  // The socket's path is relative to the data, because an absolute one may be too long.
  command.arguments.insert(
      command.arguments.end(),
      {"--bind-address=127.0.0.1", "--socket=mariadb.sock", "--pid-file=mariadb.pid",
       "--init-file=" + script.string(), "--port=" + std::string(after(server.login.host, ":"))});
  Process process(command);
  process.await([&] { return accepts(server.login); });
  fs::remove(script);
  return process;
}

}  // namespace allot::stack
