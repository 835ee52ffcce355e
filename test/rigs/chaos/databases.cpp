#include "chaos/databases.h"

#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include "db/core/connection.h"
#include "project/init.h"
#include "stack/mariadb.h"

namespace allot::chaos {
namespace {

std::vector<std::string> innodb_options() {
  return {"--innodb-buffer-pool-size=1G", "--innodb-log-file-size=32M",
          "--innodb-flush-method=fsync", "--max-connections=500"};
}

bool is_synced(const DatabaseLogin& login) {
  try {
    return db::Connection(login, Seconds{3})
               .value<std::string>(
                   db::Sql("SELECT variable_value FROM information_schema.global_status"
                           " WHERE variable_name = 'wsrep_local_state_comment'")) == "Synced";
  } catch (const db::Error&) {
    return false;
  }
}

}  // namespace

Databases::Databases(fs::path folder, std::size_t count)
    : folder_(std::move(folder)), nodes_(count) {
  std::optional<Process>& first = nodes_.at(0).process;
  Process& alone = first.emplace(start_alone());
  db::Connection connection(login());
  project::prepare_database(connection);
  if (count == 1) return;

  alone.stop();
  for (std::size_t node = 0; node < count; ++node) fs::create_directories(folder_of(node) / "data");
  // The rsync by which a node gets its data will not write as root.
  if (geteuid() == 0) Process({{"chown", "-R", "mysql", folder_}}).require_success();
  for (std::size_t node = 0; node < count; ++node)
    nodes_[node].process.emplace(start_member(node, node == 0));
}

// Their data is of no further use, and an orderly stop takes long.
Databases::~Databases() {
  for (std::size_t node = 0; node < count(); ++node) signal(node, SIGKILL);
}

fs::path Databases::folder_of(std::size_t node) const { return folder_ / std::to_string(node); }

DatabaseLogin Databases::login(std::size_t node) const {
  return {fmt::format("127.0.0.1:{}", port(node)), "boinc", "boinc", "password"};
}

Process Databases::start_alone() const {
  return stack::start({folder_of(0), folder_of(0) / "mariadb.out", login(), innodb_options()});
}

Process Databases::start_member(std::size_t node, bool founding) const {
  const Node& own = nodes_.at(node);
  std::vector<std::string> members;
  members.reserve(count());
  for (const Node& member : nodes_)
    members.push_back(fmt::format("127.0.0.1:{}", member.group_port));
  Command command{
      .arguments = {"mariadbd", "--no-defaults", "--datadir=" + (folder_of(node) / "data").string(),
                    "--tmpdir=" + folder_of(node).string(), "--skip-name-resolve",
                    "--socket=mariadb.sock", "--bind-address=127.0.0.1",
                    fmt::format("--port={}", own.port), "--wsrep-on=ON",
                    "--wsrep-provider=/usr/lib/galera/libgalera_smm.so", "--binlog-format=ROW",
                    "--log-bin-trust-function-creators", "--innodb-autoinc-lock-mode=2",
                    "--wsrep-sst-method=rsync",
                    fmt::format("--wsrep-cluster-address=gcomm://{}", fmt::join(members, ",")),
                    fmt::format("--wsrep-node-name=node{}", node),
                    "--wsrep-node-address=" + members.at(node),
                    fmt::format("--wsrep-sst-receive-address=127.0.0.1:{}", own.copy_port),
                    fmt::format(
                        "--wsrep-provider-options=base_host=127.0.0.1;base_port={0};"
                        "gmcast.listen_addr=tcp://127.0.0.1:{0};ist.recv_addr=127.0.0.1:{1};"
                        "ist.recv_bind=127.0.0.1:{1};gcache.size=32M",
                        own.group_port, own.catch_up_port)},
      .directory = folder_of(node),
      .output = folder_of(node) / "mariadb.out"};
  std::ranges::move(innodb_options(), std::back_inserter(command.arguments));
  if (founding) command.arguments.emplace_back("--wsrep-new-cluster");
  if (geteuid() == 0) command.arguments.emplace_back("--user=mysql");
  Process process(command);
  process.await([&] { return is_synced(login(node)); });
  return process;
}

void Databases::signal(std::size_t node, int number) {
  std::optional<Process>& process = nodes_.at(node).process;
  if (process && process->is_running()) kill(process->id(), number);
}

bool Databases::is_running(std::size_t node) {
  std::optional<Process>& process = nodes_.at(node).process;
  return process && process->is_running();
}

void Databases::restart(std::size_t node) {
  signal(node, SIGKILL);
  nodes_.at(node).process.reset();
  nodes_.at(node).process.emplace(count() == 1 ? start_alone() : start_member(node, false));
}

}  // namespace allot::chaos
