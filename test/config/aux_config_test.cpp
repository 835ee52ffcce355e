// The feeder's command line, and the small files beside config.xml.
#include "config/aux_config.h"

#include <fmt/format.h>

#include "base/subprocess.h"
#include "base/text.h"
#include "config/options.h"
#include "support/catch.h"

namespace allot::test {
namespace {

Feeder feeder_of(const std::string& daemons, config::Faults& faults) {
  return config::read_config("<boinc>\n<config/>\n<daemons>\n" + daemons + "\n</daemons></boinc>",
                             faults)
      .scheduling.feeder;
}

TEST_CASE("the feeder's flags are read whether or not it is disabled", "[config]") {
  config::Faults faults;
  const Feeder feeder = feeder_of(
      "<daemon><cmd>transitioner -d 3 && echo <x</cmd></daemon>\r\n<!-- <daemon><cmd>feeder "
      "--by_batch</cmd></daemon> -->"
      "<daemon><cmd>\r\n bin/feeder\u00A0-d 3 -allapps --priority_asc --mod 2 0 --appids 3,5 "
      "--purge_stale 2 >log\r\n</cmd><disabled/></daemon>",
      faults);

  CHECK(faults.empty());
  CHECK(feeder.order == SendOrder::lowest_priority);
  CHECK(feeder.sharing == Sharing::apps);
  CHECK(feeder.apps == std::set{AppId{3}, AppId{5}});
  CHECK(feeder.stale_after == Seconds{120});
  CHECK(!feeder.enabled);
}

TEST_CASE("a slip in the feeder's flags names its line", "[config]") {
  const auto [command, fault] = GENERATE(table<std::string, std::string>({
      {"feeder --alapps", "the feeder has no flag --alapps"},
      {"feeder --appids one", "the feeder's --appids needs a whole number"},
      {"feeder_user", "feeder_user needs --user"},
  }));
  config::Faults faults;

  feeder_of("<daemon>\n<cmd>" + command + "</cmd></daemon>", faults);

  REQUIRE(faults.size() == 1);
  CHECK(faults[0].text() == "config.xml:5: " + fault);
}

TEST_CASE("steering files read the same however they were saved", "[config]") {
  const auto [start, end] = GENERATE(table<std::string, std::string>(
      {{"", "\n"}, {"\xEF\xBB\xBF", "\r\n"}, {"\n", " \n\n"}, {"", "\r"}}));
  const ScratchFolder folder;
  const auto save = [&, start = start, end = end](const char* name, std::string_view text) {
    write_file(folder.path() / name, start + replace_all(text, "\n", end));
  };
  save("download_servers", "# Nearest first.\n-18000 http://west\n+3600\thttp://east\n");
  save("file_delete_regex", "^old$\n");
  save("size_census_app", "1e9\n2.5e9\n");
  save("gui_urls.xml", "<?xml version=\"1.0\"?>\n<gui_urls/>\n");
  save("buda_apps/x/desc.json", "{\"name\": \"x\"}\n");
  save("buda_apps/x/v/variant.json",
       R"({"cpu_type": "arm", "plan_class": "", "file_infos": "", "file_refs": ""})");
  config::Faults faults;

  const config::AuxConfig aux = config::read_aux_config(folder.path(), faults);

  CHECK(faults.empty());
  REQUIRE(aux.download_servers.size() == 2);
  CHECK(aux.download_servers[1].utc_offset == 3600);
  CHECK(aux.download_servers[1].url == "http://east");
  CHECK(any_found_in(aux.files_to_delete, "old"));
  CHECK(!any_found_in(aux.files_to_delete, "older"));
  CHECK(aux.size_boundaries.at("app") == std::vector<Flops>{{1e9}, {2.5e9}});
  CHECK(aux.gui_urls == "<gui_urls/>");
  CHECK(aux.containers.at("x").at(0).cpu_type == "arm");
}

TEST_CASE("the first line of a user's keywords may be empty", "[config]") {
  const std::string end = GENERATE("\n", "\r\n", "\r");
  const ScratchFolder folder;
  write_file(folder.path() / "kw_prefs/7", end + "4 25" + end);

  const Keywords keywords = config::read_keywords(folder.path(), UserId{7});

  CHECK(keywords.yes.empty());
  CHECK(keywords.no == std::set{4, 25});
}

TEST_CASE("a slip in a steering file names the file and line", "[config]") {
  const auto [name, text, where] = GENERATE(table<std::string, std::string, std::string>({
      {"download_servers", "0 http://a\nhttp://b\n", "download_servers:2:"},
      {"file_delete_regex", "\n\n[\n", "file_delete_regex:3:"},
      {"size_census_app", "fast\n", "size_census_app:1:"},
      {"project_files.xml", "<project_files>\n<file_info>\n</project_files>", "project_files.xml:"},
      {"buda_apps/x/v/variant.json", "{\n\"cpu_type\" 1}", "variant.json:2:"},
      {"buda_apps/x/v/variant.json",
       R"({"cpu_type": "Intel", "plan_class": "", "file_infos": "", "file_refs": ""})",
       "variant.json:1: cpu_type must be"},
      {"gui_urls.xml/in_a_folder", "", "gui_urls.xml:1:"},
  }));
  const ScratchFolder folder;
  write_file(folder.path() / "buda_apps/x/desc.json", "{}");
  write_file(folder.path() / name, text);
  config::Faults faults;

  std::ignore = config::read_aux_config(folder.path(), faults);

  REQUIRE(faults.size() == 1);
  CHECK_THAT(faults[0].text(), Has(where));
}

}  // namespace
}  // namespace allot::test
