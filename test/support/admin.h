#pragma once

#include <string>
#include <vector>

#include "base/text.h"
#include "support/catch.h"
#include "support/servers/database_server.h"
#include "support/servers/web.h"

namespace allot::test {

// Types `allot` commands in a folder that starts empty.
class Admin {
 public:
  Admin() { fs::create_directories(folder()); }
  Admin(const Admin&) = delete;
  Admin& operator=(const Admin&) = delete;
  ~Admin() { (void)allot({"down"}); }

  [[nodiscard]] fs::path folder() const { return folder_; }
  void move_to(const fs::path& folder) { folder_ = folder; }

  [[nodiscard]] Run allot(std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(), sibling_program("allot"));
    return run({.arguments = arguments, .directory = folder()});
  }

  // NOLINTNEXTLINE(modernize-use-nodiscard): the check is often all that is wanted.
  std::string succeeds(const std::vector<std::string>& arguments) const {
    const Run result = allot(arguments);
    INFO(arguments[0] << ": " << result.output);
    REQUIRE(result.status == 0);
    return std::string(trim(result.output));
  }

  void fails(const std::vector<std::string>& arguments, const std::string& message) const {
    const Run result = allot(arguments);
    CHECK(result.status != 0);
    CHECK_THAT(result.output, Has(message));
  }

  // Adds elements to config.xml.
  void configure(const std::string& elements) const { add_options(folder(), elements); }

  // Makes a project whose tables are on the tests' own database server, which is quicker.
  void init_on_shared_database(const std::string& url,
                               std::vector<std::string> options = {}) const {
    DatabaseServer& server = DatabaseServer::instance();
    server.start();
    db::Connection connection(server.login);
    connection.execute(db::Sql("DROP DATABASE boinc"));
    connection.execute(db::Sql("CREATE DATABASE boinc CHARACTER SET utf8mb4"));
    write_file(scratch_.path() / "password", server.login.password);
    options.insert(options.begin(), {"init", "--url", url, "--db-host", server.login.host,
                                     "--db-password-file", scratch_.path() / "password"});
    succeeds(options);
  }

  [[nodiscard]] pid_t process_of(const std::string& service) const {
    return recorded_process(folder() / "run" / (service + ".pid"));
  }

  // Returns once that process has gone. The keeper, if it runs, then starts another.
  void crash(const std::string& service) const {
    const pid_t id = process_of(service);
    REQUIRE(id > 0);
    kill(id, SIGKILL);
    REQUIRE(eventually([&] { return process_of(service) != id; }));
  }

 private:
  ScratchFolder scratch_;
  fs::path folder_ = scratch_.path() / "my project";
};

inline std::string fetch_page(const std::string& url) {
  return run({{"curl", "-s", "--noproxy", "*", url}}).output;
}

}  // namespace allot::test
