#include "base/files.h"

#include "base/text.h"
#include "config/options.h"
#include "config/plan_class_spec.h"
#include "config/reference.h"
#include "support/catch.h"

namespace allot::test {
namespace {

std::string config_with(const std::string& elements) {
  return "<boinc>\n<config>\n" + elements + "\n</config>\n</boinc>\n";
}

std::string joined(const config::Faults& faults) {
  std::string text;
  for (const config::Fault& fault : faults) text += fault.text() + '\n';
  return text;
}

TEST_CASE("config.xml reads the same however it was saved or typed", "[config]") {
  const std::string clean = config_with(
      "<long_name>R&D</long_name>\n<db_passwd>a<b&amp;c</db_passwd>\n<db_host/>\n"
      "<max_wus_to_send>16</max_wus_to_send>\n<debug_send>1</debug_send>\n"
      "<resend_lost_results>0</resend_lost_results>\n<show_results>web only</show_results>");
  const auto changed = [clean](const char* from, const char* to) {
    return replace_all(clean, from, to);
  };
  const std::string text = GENERATE_COPY(
      as<std::string>{}, clean, "\xEF\xBB\xBF<?xml version=\"1.0\" ?>\n" + clean,
      changed("\n", "\r\n"), changed("\n", "\n\n<!-- a -- <note> -->\n"),
      changed("16", "\n\t 16 <!-- each -->\n"), changed("16", "0x10"),
      changed("max_wus_to_send", "Max_WUs_To_Send"),
      changed("<debug_send>1</debug_send>", "<debug_send />"), changed(">1<", ">TRUE<"),
      changed(">0<", ">false<"), changed("<db_host/>", "<max_wus_to_send>1</max_wus_to_send>"),
      changed("</boinc>", "<daemons><cmd>a <b && c</cmd></daemons></boinc>"));

  config::Faults faults;
  const config::Options options = config::read_config(text, faults);

  INFO(text);
  CHECK(joined(faults).empty());
  CHECK(options.long_name == "R&D");
  CHECK(options.database.password == "a<b&c");
  CHECK(options.database.host.empty());
  CHECK(options.scheduling.tasks_per_reply == 16);
  CHECK(options.log.send);
  CHECK_FALSE(options.scheduling.resend_lost);
}

TEST_CASE("a bad value names its file, line and option, and keeps the default", "[config]") {
  const auto [element, message] = GENERATE(table<std::string, std::string>({
      {"<max_wus_to_send>1.5</max_wus_to_send>",
       R"(<max_wus_to_send> must be a whole number, not "1.5")"},
      {"<max_wus_to_send>-1</max_wus_to_send>", "<max_wus_to_send> must be 0 or more"},
      {"<version_select_random_factor>0,5</version_select_random_factor>",
       "<version_select_random_factor> must be a number"},
      {"<debug_send>maybe</debug_send>", "<debug_send> must be 1 or 0"},
      {"<enable_vda/>", "<enable_vda> is not supported"},
      {"<homogeneous_redundancy/>", "<homogeneous_redundancy> must be"},
      {"<ban_os>(</ban_os>", "<ban_os> is a"},
      {"<max_jobs_in_progress/>", "<max_jobs_in_progress> has no effect here"},
  }));
  config::Faults faults;
  const config::Options options = config::read_config(config_with("\n" + element), faults);

  CHECK_THAT(joined(faults), Has("config.xml:4: " + message));
  CHECK(options.scheduling.tasks_per_reply == 10);
}

TEST_CASE("a broken config.xml is refused with its line", "[config]") {
  config::Faults faults;
  CHECK_THROWS_WITH(config::read_config(config_with("\n<a>1</b>"), faults), Has("config.xml:4: "));
  CHECK_THROWS_WITH(config::read_config("", faults), Has("config.xml:1: there is no <config>"));
  CHECK_THROWS_WITH(config::read_config(std::string("<\0b\0", 4), faults), Has("save it as UTF-8"));
}

TEST_CASE("a slip in config_aux.xml does not remove a limit in silence", "[config]") {
  const std::string inside =
      GENERATE(as<std::string>{}, "<project><total_limit>1</total_limit></project>",
               "<project><total_limit><job>1</job></total_limit></project>",
               "<project><limit/></project>", "<total_limit><jobs>1</jobs></total_limit>");
  config::Faults faults;
  Settings settings;
  config::read_config_aux(
      "<config>\n<max_jobs_in_progress>" + inside + "</max_jobs_in_progress></config>", settings,
      faults);
  CHECK_THAT(joined(faults), Has("config_aux.xml:2: "));
}

TEST_CASE("a fault in one plan class disables it alone, and gives its line", "[config]") {
  const auto [element, message] = GENERATE(table<std::string, std::string>({
      {"<min_ncpus>two</min_ncpus>", "<min_ncpus> must be a number"},
      {"<os_regex>(</os_regex>", "<os_regex>: bad regular expression"},
      {"<cpu_frac>2</cpu_frac>", "<cpu_frac> must be 1 or less"},
      {"<gpu_peak_flops_scale>0</gpu_peak_flops_scale>", "<gpu_peak_flops_scale> must be above 0"},
      {"<min_ncpus>2</max_threads>", "start-end tags mismatch"},
  }));
  config::Faults faults;
  const PlanClassFile classes = config::read_plan_classes(
      "<plan_classes>\n<plan_class><name>before</name></plan_class>\n<plan_class>\n<name>bad</"
      "name>\n" +
          element + "\n</plan_class>\n<plan_class><name>after</name></plan_class>\n</plan_classes>",
      faults);

  CHECK_THAT(joined(faults),
             Has("plan_class_spec.xml:5: " + message) && Has(R"("bad" is disabled)"));
  CHECK(classes.at("before"));
  CHECK_FALSE(classes.at("bad"));
  CHECK(classes.at("after"));
}

TEST_CASE("a spec file loads with the slips of the stock sample, and others like them",
          "[config]") {
  config::Faults faults;
  const PlanClassFile classes = config::read_plan_classes(
      "\xEF\xBB\xBF<plan_classes>\r\n<!-- <plan_class><name>off</name></plan_class> -->\r\n"
      "<plan_class>\r\n<name> sample </name>\r\n<max_threads> 16 <max_threads>\r\n"
      "<Projected_Flops_Scale> .99 </Projected_Flops_Scale>\r\n"
      "<plan_class>\r\n<name>docker</name>\r\n<max_thraeds>2</max_thraeds>\r\n</plan_class>\r\n"
      "</plan_classes>",
      faults);

  CHECK(classes.size() == 2);
  const PlanClass sample = classes.at("sample").value_or(PlanClass{});
  CHECK(sample.threads.most == 16);
  CHECK(sample.speed_scale == 0.99);
  CHECK(classes.at("docker"));
  CHECK_THAT(joined(faults), Has(":3: <plan_class> is not closed") &&
                                 Has(":9: unknown element <max_thraeds>") &&
                                 Has(R"(:7: plan class "docker" lacks <docker/>)"));
}

TEST_CASE("the manual's reference is what `allot options` prints", "[config]") {
  CHECK(trim(read_file(fs::path(ALLOT_SOURCE_DIR) / "docs/reference/options.md")) ==
        trim(config::option_reference()));
}

}  // namespace
}  // namespace allot::test
