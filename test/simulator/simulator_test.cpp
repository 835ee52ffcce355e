#include <nlohmann/json.hpp>

#include "base/text.h"
#include "config/source_file.h"
#include "simulator/run.h"
#include "support/catch.h"
#include "support/servers/web.h"

namespace allot::test {
namespace {

using simulator::Rules;

std::map<std::string_view, double> figures(std::string_view text, Rules rules,
                                           std::uint64_t seed = 1) {
  std::map<std::string_view, double> found;
  for (const auto& metric :
       simulator::simulate(simulator::read_scenario(text, "test.xml"), rules, seed).metrics) {
    found[metric.key] = metric.value;
  }
  return found;
}

std::string small_scenario(const std::string& app, const std::string& hosts = "") {
  return "<scenario>\n<days>14</days>\n<app>" + app +
         "<version/></app>\n<hosts><count>3</count><variation>0</variation>" + hosts +
         "</hosts>\n</scenario>";
}

TEST_CASE("on the default scenario Allot meets its targets", "[simulator]") {
  auto allot = figures(simulator::default_scenario(), Rules::allot);
  auto stock = figures(simulator::default_scenario(), Rules::stock);

  CHECK(stock["deadline_miss_rate"] > 0);
  CHECK(allot["deadline_miss_rate"] <= stock["deadline_miss_rate"] / 10);
  CHECK(allot["high_priority_fraction"] <= stock["high_priority_fraction"] / 4);
  CHECK(allot["idle_fraction"] <= stock["idle_fraction"]);
  CHECK(allot["version_regret"] <= 0.02);
}

TEST_CASE("with true estimates nothing goes wrong under either rules", "[simulator]") {
  auto result =
      figures(small_scenario("", "<share>0.5</share>"), GENERATE(Rules::allot, Rules::stock));

  CHECK(result["deadline_miss_rate"] == 0);
  CHECK(result["estimate_error"] == Approx(0).margin(1e-9));
  CHECK(result["over_allocation"] == 0);
  CHECK(result["useful_fraction"] == Approx(0.5).margin(0.03));
}

TEST_CASE("with wrong estimates the stock rules miss deadlines or kill tasks", "[simulator]") {
  const auto [app, harm] = GENERATE(table<std::string, std::string_view>({
      {"<true_ratio>8</true_ratio><deadline_days>2</deadline_days>", "deadline_miss_rate"},
      {"<true_ratio>15</true_ratio>", "killed_by_time_limit"},
  }));
  CHECK(figures(small_scenario(app), Rules::stock)[harm] > 0);
  CHECK(figures(small_scenario(app), Rules::allot)[harm] == 0);
}

TEST_CASE("a lab's batch ends near the best time, which the trace bears out", "[simulator]") {
  const ScratchFolder folder;
  const std::string lab = ALLOT_SOURCE_DIR "/tools/simulator/scenarios/batch_lab.xml";
  const Run result = run({.arguments = {sibling_program("allot"), "simulate", lab, "--json",
                                        "--svg", "s.svg", "--trace", "s.jsonl"},
                          .directory = folder.path()});
  const auto figures = nlohmann::json::parse(result.output);
  CHECK(figures["allot"]["makespan_over_optimal"] <= 1.5);
  CHECK(figures["allot"]["duplicate_fraction"] <= 0.15);
  CHECK(figures["stock"]["makespan_over_optimal"] > 2);
  const std::string svg = read_file(folder.path() / "s.svg");
  CHECK(xml::Document(svg).top()["svg"].children("polyline").size() == 2);

  std::map<std::string, double> sums;
  const std::string trace = read_file(folder.path() / "s.jsonl");
  for (const std::string_view text : split(trace, "\n")) {
    const auto line = nlohmann::json::parse(text);
    if (line.value("record", "") == "jobs") sums["submitted"] = line["submitted"];
    if (line.value("rules", "") != "allot") continue;
    sums["best"] += line.value("optimal_seconds", 0.0);
    sums[line.value("counted", false) ? "counted" : "extra"] += line.value("computed_seconds", 0.0);
    if (line.value("counted", false))
      sums["end"] = std::max(sums["end"], line.value("received", 0.0));
  }
  CHECK(figures["allot"]["makespan_over_optimal"].get<double>() ==
        Approx((sums["end"] - sums["submitted"]) / sums["best"]));
  CHECK(figures["allot"]["duplicate_fraction"].get<double>() ==
        Approx(sums["extra"] / (sums["extra"] + sums["counted"])));
}

TEST_CASE("the best time of even jobs on even hosts is their number of rounds", "[simulator]") {
  const auto [batch, rounds] = GENERATE(table<std::string, int>(
      {{"<jobs>12</jobs>", 1}, {"<jobs>13</jobs>", 2}, {"<jobs>9</jobs><quorum>3</quorum>", 3}}));
  const std::string text = replace_all(small_scenario("<fpops>3e12</fpops>"), "</scenario>",
                                       "<batch><day>3</day>" + batch + "</batch></scenario>");
  const auto outcome =
      simulator::simulate(simulator::read_scenario(text, "test.xml"), Rules::allot, 1);

  CHECK(outcome.batches.batches.at(0).best_time.count() == Approx(1000 * rounds));
  CHECK(outcome.batches.batches.at(0).time >= outcome.batches.batches.at(0).best_time);
}

TEST_CASE("a seed replays a run", "[simulator]") {
  const std::string text = small_scenario("<spread>1</spread>");
  CHECK(figures(text, Rules::allot, 5) == figures(text, Rules::allot, 5));
  CHECK(figures(text, Rules::allot, 5) != figures(text, Rules::allot, 6));
}

TEST_CASE("a fault in a scenario names its line", "[simulator]") {
  const auto read = [](const std::string& text) { return simulator::read_scenario(text, "s.xml"); };
  CHECK_THROWS_WITH(read(small_scenario("<sprad>1</sprad>")), "s.xml:3: unknown element <sprad>");
  CHECK_THROWS_WITH(read(small_scenario("", "<share>2</share>")),
                    Has("s.xml:4: <share> must be from"));
  CHECK_THROWS_WITH(read(small_scenario("", "<app>x</app>")), Has("s.xml:4: there is no app"));
  for (const auto& file :
       fs::directory_iterator(fs::path(ALLOT_SOURCE_DIR) / "tools/simulator/scenarios")) {
    CHECK_NOTHROW(read(read_file(file)));
  }
}

TEST_CASE("allot simulate prints JSON, and writes a chart and a trace", "[simulator]") {
  const ScratchFolder folder;
  write_file(folder.path() / "s.xml", small_scenario(""));

  const Run result = run({.arguments = {sibling_program("allot"), "simulate", "s.xml", "--seed",
                                        "3", "--json", "--svg", "s.svg", "--trace", "s.jsonl"},
                          .directory = folder.path()});

  CHECK_THAT(result.output,
             Has(R"("allot": {)") && Has(R"("stock": {)") && Has(R"("version_regret")"));
  const std::string svg = read_file(folder.path() / "s.svg");
  CHECK(xml::Document(svg).top()["svg"].children("rect").size() > 20);
  CHECK_THAT(read_file(folder.path() / "s.jsonl"), Has(R"("rules":"stock")"));
}

TEST_CASE("a bad release is halted early, and a sound one reaches every host", "[simulator]") {
  const auto text = [](const std::string& name) {
    return read_file(fs::path(ALLOT_SOURCE_DIR) / "tools/simulator/scenarios" / name);
  };
  auto bad = figures(text("rollout_bad.xml"), Rules::allot);
  CHECK(bad["rollouts_halted"] == 1);
  CHECK(bad["lost_to_release"] < 0.02);
  CHECK(figures(text("rollout_bad.xml"), Rules::stock)["lost_to_release"] > 0.3);
  CHECK(figures(text("rollout_sound.xml"), Rules::allot)["release_share"] == 1);
}

}  // namespace
}  // namespace allot::test
