#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/subprocess.h"
#include "model/settings.h"
#include "stack/network.h"

namespace allot::chaos {

// One MariaDB, or a Galera cluster of several, on loopback and with the stock tables.
class Databases {
 public:
  Databases(fs::path folder, std::size_t count);
  Databases(const Databases&) = delete;
  Databases& operator=(const Databases&) = delete;
  ~Databases();

  [[nodiscard]] std::size_t count() const { return nodes_.size(); }
  [[nodiscard]] int port(std::size_t node) const { return nodes_.at(node).port; }
  [[nodiscard]] DatabaseLogin login(std::size_t node = 0) const;

  void signal(std::size_t node, int number);

  // Kills the node if it is running, and returns once it serves again.
  void restart(std::size_t node);
  [[nodiscard]] bool is_running(std::size_t node);

 private:
  struct Node {
    int port = stack::free_port();
    int group_port = stack::free_port();
    int catch_up_port = stack::free_port();
    int copy_port = stack::free_port();
    std::optional<Process> process;
  };

  [[nodiscard]] fs::path folder_of(std::size_t node) const;
  [[nodiscard]] Process start_alone() const;
  [[nodiscard]] Process start_member(std::size_t node, bool founding) const;

  fs::path folder_;
  std::vector<Node> nodes_;
};

}  // namespace allot::chaos
