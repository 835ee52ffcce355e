#include "support/servers/real_client.h"

#include "base/text.h"

namespace allot::test {

RealClient::RealClient(Site& site) : site_(site) {
  const fs::path demo = fs::path(ALLOT_SOURCE_DIR) / "tools/demo";
  fs::copy(demo / "global_prefs_override.xml", folder());
  write_file(folder() / "cc_config.xml", replace_all(read_file(demo / "cc_config.xml"),
                                                     "</options>", "<ncpus>2</ncpus></options>"));
}

std::string RealClient::project_name() const {
  const std::string name = replace_all(replace_all(after(site_.url(), "//"), ":", "_"), "/", "_");
  return name.substr(0, name.size() - 1);
}

Process RealClient::start(const std::vector<std::string>& options) {
  write_file(
      folder() / fmt::format("account_{}.xml", project_name()),
      fmt::format("<account>\n<master_url>{}</master_url>\n<authenticator>{}</authenticator>\n"
                  "</account>\n",
                  site_.url(), site_.project().new_computer().key));
  Command command{.arguments = {"boinc", "--dir", folder(), "--no_info_fetch"},
                  .output = folder() / "log"};
  command.arguments.insert(command.arguments.end(), options.begin(), options.end());
  return Process(command);
}

}  // namespace allot::test
