#include <random>

#include <fmt/format.h>

#include "base/address.h"
#include "base/text.h"
#include "config/plan_class_spec.h"
#include "fleet/computer.h"
#include "fuzz/targets.h"
#include "support/catch.h"
#include "wire/request.h"

namespace allot::test {
namespace {

std::string times(std::size_t count, std::string_view text) {
  std::string all;
  for (std::size_t i = 0; i < count; ++i) all += replace_all(text, "#", std::to_string(i));
  return all;
}

Request request_with(const std::string& xml) {
  return wire::read_request("<scheduler_request>" + xml + "</scheduler_request>");
}

TEST_CASE("each list is taken up to its limit, and refused with advice past it", "[wire]") {
  using namespace wire::limits;
  const auto [limit, around, item] = GENERATE(table<wire::Limit, std::string, std::string>({
      {reports, "@", "<result/>"},
      {listed_tasks, "<other_results>@</other_results>", "<other_result/>"},
      {queued_tasks, "<in_progress_results>@</in_progress_results>", "<ip_result/>"},
      {name_bytes, "<result><name>@</name></result>", "x"},
      {name_bytes, "<file_info><name>@</name></file_info>", "x"},
      {files, "@", "<file_info/>"},
      {trickles, "@", "<msg_from_host>x</msg_from_host>"},
      {versions, "<app_versions>@</app_versions>", "<app_version/>"},
      {rival_versions, "<platform_name>anonymous</platform_name><app_versions>@</app_versions>",
       "<app_version/>"},
      {platforms, "@", "<alt_platform/>"},
      {coprocessors, "<coprocs>@</coprocs>", "<coproc/>"},
      {coprocessor_types, "<coprocs>@</coprocs>",
       "<coproc><type>#</type><count>1</count></coproc>"},
      {distros, "<host_info><wsl>@</wsl></host_info>", "<distro/>"},
      {distro_gpus, "<host_info><wsl><distro>@</distro></wsl></host_info>", "<wsl_gpu/>"},
      {opencl_cpus, "<host_info>@</host_info>", "<opencl_cpu_prop/>"},
      {keywords, "<user_keywords>@</user_keywords>", "<yes>#</yes>"},
  }));
  INFO(limit.what);

  CHECK_NOTHROW(request_with(replace_all(around, "@", times(limit.most, item))));
  CHECK_THROWS_WITH(request_with(replace_all(around, "@", times(limit.most + 1, item))),
                    Has(std::string(limit.what)) && Has(std::string(limit.advice)));
}

TEST_CASE("nesting is limited, whether or not the tags are closed", "[wire]") {
  CHECK_NOTHROW(request_with(times(63, "<a>") + times(63, "</a>")));
  const std::size_t depth = GENERATE(64U, 300'000U);
  CHECK_THROWS_WITH(request_with(times(depth, "<a>") + times(depth, "</a>")), Has("64 deep"));
  CHECK_THROWS_WITH(request_with(times(depth, "<a>")), Has("64 deep"));
}

TEST_CASE("attributes count as tags, and a program's output does not", "[wire]") {
  CHECK_THROWS_WITH(request_with("<a " + times(1'000'000, "b='' ") + "/>"), Has("tags"));
  CHECK(request_with("<result><stderr_out>" + times(1'100'000, "<a=") + "</stderr_out></result>")
            .reports.size() == 1);
}

TEST_CASE("long texts are refused or cut before they are taken apart", "[wire]") {
  CHECK_THROWS_WITH(
      request_with("<host_info><p_model>[" + times(100'000, "a ") + "</p_model></host_info>"),
      Has("4000 bytes"));
  const Request request = request_with("<result><file_info><a>" + std::string(100'000, '&') +
                                       "</a></file_info></result>");
  CHECK(request.reports.at(0).output_files.empty());
}

TEST_CASE("an address range holds just the addresses that share its first bits", "[wire]") {
  std::mt19937 rng(1);
  const auto text = [](std::uint64_t bits) {
    return fmt::format("{}.{}.{}.{}", bits >> 24U, (bits >> 16U) & 255U, (bits >> 8U) & 255U,
                       bits & 255U);
  };
  const auto holds = [](const std::string& range, const std::string& address) {
    const auto outer = AddressRange::read(range);
    const auto inner = AddressRange::read(address);
    return outer && inner && outer->contains(*inner);
  };
  for (int i = 0; i < 500; ++i) {
    const std::uint64_t base = rng();
    const std::uint64_t length = rng() % 33;
    const std::uint64_t flipped = rng() % 32;
    REQUIRE(holds(fmt::format("{}/{}", text(base), length), text(base ^ (1U << (31 - flipped)))) ==
            (flipped >= length));
  }
  CHECK(holds("2001:db8::/32", "2001:DB8:1::7"));
  CHECK(holds("10.0.0.1", "::ffff:10.0.0.1"));
  CHECK_FALSE(holds("0.0.0.0/0", "2001:db8::1"));
  for (const char* bad :
       {"", "10.0.0", "10.0.0.0/33", "10.0.0.0/", "::/129", "example.org", "::1 "})
    CHECK_FALSE(AddressRange::read(bad));
}

TEST_CASE("a plan class with an absurd factor is disabled, with its line", "[fuzz]") {
  const std::string name =
      GENERATE("avg_ncpus", "ngpus", "projected_flops_scale", "gpu_peak_flops_scale");
  const std::string text = fmt::format(
      "<plan_classes><plan_class><name>a</name>\n<{0}>{1}</{0}></plan_class></plan_classes>", name,
      GENERATE("1e-320", "1e308"));
  config::Faults faults;

  CHECK_FALSE(config::read_plan_classes(text, faults).at("a"));
  CHECK_THAT(faults.at(0).text(), Has("plan_class_spec.xml:2: <" + name + "> must be from"));
}

TEST_CASE("each fuzzing target takes its seeds, and survives their mutations", "[fuzz]") {
  const fuzz::Target* target = GENERATE(from_range(fuzz::all_targets));
  INFO(target->name);
  const fuzz::Seeds seeds = target->seeds();
  CHECK(std::ranges::count_if(seeds, target->run) >= 2);

  static constexpr auto scraps =
      std::to_array<std::string_view>({"", "<", "/>", "&", "]]>", "-", "0", "e308", "e-320", "nan",
                                       "9999999999", "\n", "..", "\xff"});
  std::mt19937 rng(1);
  int refused = 0;
  for (int i = 0; i < 400; ++i) {
    std::string input = seeds[rng() % seeds.size()];
    if (i % 2 == 0)
      input.replace(rng() % input.size(), rng() % 4, scraps.at(rng() % scraps.size()));
    input = fuzz::with_odd_number(input, rng);
    INFO(input);
    refused += target->run(input) ? 0 : 1;
  }
  CHECK((refused > 0 && refused < 400));
}

}  // namespace
}  // namespace allot::test
