#include "stack/backup/dump.h"

#include <array>
#include <stdexcept>

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include "base/subprocess.h"
#include "base/text.h"
#include "stack/mariadb.h"

namespace allot::stack {
namespace {

std::string answering_host(DatabaseLogin login) {
  std::string first = login.host;
  const std::string hosts = first + ' ' + std::exchange(login.fallback_hosts, "");
  if (trim(hosts) == first) return first;
  for (const std::string_view host : split(hosts, ", \t\r\n")) {
    login.host = host;
    if (accepts(login)) return login.host;
  }
  return first;
}

// Other users can read a command line, and cannot read an environment.
Command database_command(const char* program, const DatabaseLogin& login) {
  Command command{.arguments = {program, "--no-defaults", "--default-character-set=utf8mb4",
                                "--max-allowed-packet=1G", "--user=" + login.user},
                  .environment = {{"MYSQL_PWD", login.password}}};
  std::vector<std::string>& arguments = command.arguments;
  const std::string host = answering_host(login);
  const std::size_t colon = host.rfind(':');
  if (host.starts_with('/')) {
    arguments.push_back("--socket=" + host);
  } else if (colon != std::string::npos && !host.ends_with(']')) {
    std::string name = host.substr(0, colon);
    std::erase_if(name, [](char c) { return c == '[' || c == ']'; });
    arguments.insert(arguments.end(),
                     {"--protocol=tcp", "--host=" + name, "--port=" + host.substr(colon + 1)});
  } else if (!host.empty()) {
    arguments.push_back("--host=" + host);
  }
  if (!login.tls_authority.empty())
    arguments.insert(arguments.end(),
                     {"--ssl-verify-server-cert", "--ssl-ca=" + login.tls_authority});
  if (!login.tls_certificate.empty()) arguments.push_back("--ssl-cert=" + login.tls_certificate);
  if (!login.tls_key.empty()) arguments.push_back("--ssl-key=" + login.tls_key);
  return command;
}

void require_status_zero(Process& process, std::string_view what, const fs::path& messages) {
  if (process.wait() == 0) return;
  const std::string said = fs::exists(messages) ? read_file(messages) : "";
  throw std::runtime_error(fmt::format("cannot {} the database: {}", what,
                                       printable(std::string(head(trim(said), 1000)))));
}

}  // namespace

// Both of the program's streams go to one place, so the dump gets a pipe of its own. That is
// descriptor 0, the only other one that a Process passes on.
void dump_database(const DatabaseLogin& login, const std::function<void(std::string_view)>& sink) {
  const ScratchFolder scratch;
  Pipe pipe;
  Command command = database_command("mariadb-dump", login);
  command.arguments.insert(command.arguments.end(),
                           {"--single-transaction", "--hex-blob", "--no-tablespaces",
                            "--result-file=/proc/self/fd/0", "--", login.name});
  command.input = pipe.writing.get();
  command.output = scratch.path() / "messages";
  Process process(command);
  const Descriptor reading = std::move(pipe.reading);  // Closed first, which ends the program.
  pipe.writing = Descriptor();
  std::array<char, 65536> block;  // NOLINT(*-member-init): filled before it is read.
  for (ssize_t count = 0; (count = read(reading.get(), block.data(), block.size())) != 0;) {
    if (count < 0) throw_errno("cannot dump the database");
    sink({block.data(), static_cast<std::size_t>(count)});
  }
  require_status_zero(process, "dump", command.output);
}

void load_database(const DatabaseLogin& login, const fs::path& dump) {
  const ScratchFolder scratch;
  const Descriptor input(open(dump.c_str(), O_RDONLY | O_CLOEXEC));
  if (!input) throw_errno("cannot read " + dump.string());
  Command command = database_command("mariadb", login);
  command.arguments.insert(
      command.arguments.end(),
      {"--binary-mode", "--loose-skip-print-query-on-error", "--database=" + login.name});
  command.input = input.get();
  command.output = scratch.path() / "messages";
  Process process(command);
  require_status_zero(process, "load", command.output);
}

}  // namespace allot::stack
