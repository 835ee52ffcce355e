#include "wire/request.h"

#include <random>

#include "base/text.h"
#include "fleet/computer.h"
#include "support/cards.h"
#include "support/catch.h"
#include "wire/preferences.h"

namespace allot::test {
namespace {

using wire::read_request;

TEST_CASE("a program's output comes through byte for byte", "[wire]") {
  const std::string output = GENERATE(
      as<std::string>{}, "x < 0 && y > 1 <b>open", "]]> <result>", "</stderr_out></result>",
      "<stderr_out>x</stderr_out><stderr_out><![CDATA[x]]></stderr_out>",
      "caf&#195;&#169; \xff\xfe\r\n", std::string("a\0b", 3), "<!-- never closed");
  const fleet::Computer computer{
      .finished = {{.name = "first", .stderr_text = output}, {"second"}}};

  const Request request = read_request(computer.request());

  REQUIRE(request.reports.size() == 2);
  CHECK(request.reports[0].stderr_text ==
        "<![CDATA[\n<stderr_txt>\n" + output + "\n</stderr_txt>\n]]>");
  CHECK_THAT(request.reports[0].output_files, Has("<name>first_r1_0</name>"));
  CHECK(request.reports[1].name == "second");
}

TEST_CASE("output too long for its column keeps both ends", "[wire]") {
  const fleet::Computer computer{
      .finished = {{.name = "task", .stderr_text = "start" + std::string(200'000, '.') + "end"}}};

  const std::string kept = read_request(computer.request()).reports.at(0).stderr_text;

  CHECK(kept.size() <= 65535);
  CHECK_THAT(kept, Has("start...") && Has("...end"));
}

TEST_CASE("unescaped and byte-escaped text is read as the client meant it", "[wire]") {
  Card card = nvidia();
  card.own_xml = "<name>GPU <unknown> & co</name>";
  const fleet::Computer computer{.name = "a<b>&c",
                                 .model = "caf&#195;&#169; &lt;2&gt; 1<2",
                                 .gpus_xml = card.xml(),
                                 .extra_xml =
                                     "<msg_from_host>\n<variety>v</variety>\n<x & y</msg_from_host>"
                                     "<client_opaque><unclosed></client_opaque>",
                                 .tasks = {"a&amp;b<c"}};

  const Request request = read_request(computer.request());

  CHECK(request.host.name == "a<b>&c");
  CHECK(request.host.cpu_model == "café <2> 1<2");
  CHECK(request.host.gpus.at(0).model == "GPU <unknown> & co");
  CHECK(request.tasks.value_or(std::vector<ListedTask>{}).at(0).name == "a&amp;b<c");
  CHECK(request.trickles.at(0).variety == "v");
  CHECK(request.trickles.at(0).body == "\n<x & y");
}

TEST_CASE("figures that are not numbers get their defaults", "[wire]") {
  const double bad = GENERATE(std::nan(""), HUGE_VAL, -5.0);
  const fleet::Computer computer{
      .cpus = -3, .speed = bad, .dcf = bad, .on_frac = bad, .seconds = bad};

  const Request request = read_request(computer.request());

  CHECK(request.host.cpus == 1);
  CHECK(request.host.cpu_speed.value == 1e9);
  CHECK(request.dcf == 1);
  CHECK(request.host.uptime.on == 1);
  CHECK_FALSE(request.wants_work());
}

TEST_CASE("what old clients leave out", "[wire]") {
  const Request request = read_request(
      "<scheduler_request><work_req_seconds>1e9</work_req_seconds><estimated_delay>5</"
      "estimated_delay>"
      "<time_stats><active_frac>0.5</active_frac></time_stats><coprocs><coproc_cuda><count>3</"
      "count>"
      "<major>1</major><minor>3</minor><clockRate>1476000</clockRate>"
      "<multiProcessorCount>30</multiProcessorCount><totalGlobalMem>1e9</totalGlobalMem>"
      "</coproc_cuda></coprocs></scheduler_request>");

  CHECK(request.demands.at(0).seconds.value == 28 * one_day.count());
  CHECK(request.demands.at(1).busy.count() == 5);
  CHECK(request.host.uptime.gpu_active == 0.5);
  CHECK(request.host.gpus.at(0).peak.value == Approx(1.476e9 * 30 * 8 * 3));
  CHECK(request.host.gpus.at(0).available_memory.value == 1e9);
  CHECK(request.host.gpus.at(0).has_cuda);
  CHECK_FALSE(request.tasks);
}

TEST_CASE("no new tasks means no request, whatever else it says", "[wire]") {
  const fleet::Computer computer{.instances = 4,
                                 .gpus_xml = nvidia().xml(),
                                 .extra_xml = "<dont_send_work>1</dont_send_work>"};
  CHECK_FALSE(read_request(computer.request()).wants_work());
}

TEST_CASE("a request cut at any byte is refused, and a damaged one does no harm", "[wire]") {
  const fleet::Computer computer{.gpus_xml = nvidia().xml(), .tasks = {"a"}, .finished = {{"b"}}};
  const std::string whole(trim(computer.request()));
  for (std::size_t size = 0; size < whole.size(); ++size) {
    INFO(size);
    REQUIRE_THROWS_AS(read_request(whole.substr(0, size)), wire::BadRequest);
  }

  std::mt19937 rng(1);
  int readable = 0;
  for (int i = 0; i < 3000; ++i) {
    std::string damaged = whole;
    damaged[rng() % whole.size()] = std::string_view("<>&/-e9\0", 8)[rng() % 8];
    try {
      const Request request = read_request(damaged);
      REQUIRE((request.dcf >= 0.01 && request.host.cpus >= 1 && request.host.cpu_speed.value > 0));
      ++readable;
    } catch (const wire::BadRequest&) {
      continue;
    }
  }
  CHECK((readable > 0 && readable < 3000));
}

TEST_CASE("a body past the limit is refused with advice", "[wire]") {
  CHECK_THROWS_WITH(read_request(std::string(wire::max_request_bytes + 1, ' ')),
                    Has("max_tasks_reported"));
  CHECK_THROWS_WITH(read_request(replace_all(std::string(1'000'001, '.'), ".", "<a/>")),
                    Has("over 1000000 tags"));
}

TEST_CASE("a venue replaces the general preferences, and inherits nothing", "[wire]") {
  const std::string xml =
      "<project_preferences><no_cpu>1</no_cpu><venue name=\"home\"><max_jobs>3</max_jobs>"
      "<project_specific><app_id>4</app_id><app_id>5</app_id></project_specific></venue>"
      "<no_gpus>0</no_gpus></project_preferences>";

  const ProjectPreferences home = wire::read_project_preferences(xml, "home");
  CHECK(home.unwanted.empty());
  CHECK(home.max_jobs == 3);
  CHECK(home.apps == std::set{AppId{4}, AppId{5}});

  const ProjectPreferences work = wire::read_project_preferences(xml, "work");
  CHECK(work.unwanted == std::set{Processor::cpu});
  CHECK(work.apps.empty());
}

}  // namespace
}  // namespace allot::test
