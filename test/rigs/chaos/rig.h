#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "chaos/databases.h"
#include "chaos/relay.h"
#include "chaos/small_disk.h"
#include "config/project.h"

namespace allot::chaos {

struct Layout {
  fs::path scheduler;
  bool galera = false;
  Plant plant = Plant::none;
};

// A throwaway project on three schedulers behind nginx. Each has its own folder, as on a machine of
// its own, and reaches the database through a relay. Only the thread that made it may start them.
class Rig {
 public:
  static constexpr std::size_t server_count = 3;

  explicit Rig(Layout layout);

  [[nodiscard]] fs::path web_socket() const { return scratch_.path() / "web.sock"; }
  [[nodiscard]] const config::Project& project() const { return project_; }
  [[nodiscard]] const SmallDisk& disk() const { return disk_; }
  [[nodiscard]] Databases& databases() { return databases_; }
  [[nodiscard]] Relay& relay(std::size_t node) { return relays_.at(node); }
  [[nodiscard]] Process& server(std::size_t number);

  void restart_server(std::size_t number);

  // Has every server read its files again.
  void write_configurations() const;

  void submit(int jobs, Seconds deadline);

  // Throws if a server has ended by itself. The second also stops them, and they must end well.
  void require_servers();
  void stop_servers();

  void copy_logs(const fs::path& to) const;

 private:
  [[nodiscard]] fs::path folder_of(std::size_t server) const;
  [[nodiscard]] std::string site() const;

  Layout layout_;
  ScratchFolder scratch_;
  SmallDisk disk_;
  Databases databases_;
  config::Project project_;
  std::deque<Relay> relays_;
  std::vector<std::optional<Process>> servers_{server_count};
  std::optional<Process> nginx_;
  int lots_ = 0;
};

}  // namespace allot::chaos
