#pragma once

#include <memory>

#include "base/subprocess.h"
#include "model/settings.h"
#include "stack/network.h"

namespace allot::test {

// The process's one database server: MariaDB, or the MySQL that ALLOT_TEST_MYSQLD names.
class DatabaseServer {
 public:
  static DatabaseServer& instance();

  void start();
  void stop() { process_.reset(); }
  void signal(int number) const { kill(process_->id(), number); }

  std::vector<std::string> options;  // For its next start.
  const int port = stack::free_port();
  const DatabaseLogin login{"127.0.0.1:" + std::to_string(port), "boinc", "boinc", "pass'word"};

 private:
  [[nodiscard]] Process start_mysql(const std::string& program) const;

  ScratchFolder folder_;
  std::unique_ptr<Process> process_;
};

}  // namespace allot::test
