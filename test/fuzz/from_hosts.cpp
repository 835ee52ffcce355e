// What anybody on the internet can send.
#include <algorithm>

#include <fmt/format.h>

#include "base/text.h"
#include "db/stock/host_misc.h"
#include "fuzz/targets.h"
#include "project/results/templates.h"
#include "support/cards.h"
#include "support/uploading.h"
#include "wire/excerpt.h"
#include "wire/preferences.h"
#include "wire/request.h"

namespace allot::fuzz {
namespace {

Seeds request_seeds() {
  const fleet::Computer plain{.key = "0123456789abcdef", .seconds = 3000};
  fleet::Computer rich = plain;
  rich.gpus_xml = test::nvidia().xml() + test::amd().xml() + test::intel().xml() +
                  test::apple().xml() + test::other_maker("Mali").xml();
  rich.finished = {{"task7"}, {"task8", 197}};
  rich.tasks = {"task9"};
  rich.workload["task9"] = {1'800'100'000};
  rich.obedient = rich.asked_for_workload = true;
  rich.host_xml =
      "<virtualbox_version>7.0.6</virtualbox_version><docker_version>24</docker_version>"
      "<wsl><distro><distro_name>boinc-buda-runner</distro_name><libc_version>2.35</libc_version>"
      "<docker_version>4</docker_version><wsl_gpu><name>a</name><has_cuda/></wsl_gpu></distro></"
      "wsl>"
      "<opencl_cpu_prop><platform_vendor>Intel</platform_vendor></opencl_cpu_prop>";
  rich.extra_xml =
      "<msg_from_host>\n<variety>v</variety>\nx</msg_from_host><file_info><name>f</name></"
      "file_info>"
      "<global_preferences><mod_time>5</mod_time><venue name=\"home\"/></global_preferences>"
      "<user_keywords><yes>1</yes><no>2</no></user_keywords><time_stats_log>1</time_stats_log>";
  fleet::Computer anonymous = plain;
  anonymous.platforms = {"anonymous"};
  anonymous.os_name = "Microsoft Windows 11";
  anonymous.os_version = "Professional x64 Edition, (10.00.22631.00)";
  anonymous.gpus_xml = test::nvidia().xml();
  anonymous.versions_xml =
      test::declared("app1", 100, 2e9) + test::declared("app1", 100, 1e11, "NVIDIA");
  return {
      plain.request(), rich.request(), anonymous.request(),
      "<scheduler_request><platform_name>x86_64-pc-linux-gnu</platform_name>"
      "<work_req_seconds>9</work_req_seconds><host_info><p_ncpus>2</p_ncpus><d_free>1e11"
      "</d_free><m_nbytes>1e10</m_nbytes></host_info><result><name>task7</name><state>5</state>"
      "<final_cpu_time>9</final_cpu_time><stderr_out>\n<![CDATA[\nx\n]]>\n</stderr_out></result>"
      "</scheduler_request>"};
}

bool run_request(std::string_view input) {
  static const test::Scenario scenario = [] {
    test::Scenario made = busy_scenario(
        {"", "mt", "cuda_fermi", "ati14", "opencl_intel_gpu_101", "vbox64_mt", "docker"});
    made.config = "<workload_sim/><resend_lost_results/><sched_debug_level>4</sched_debug_level>";
    return made;
  }();
  static const auto files = std::make_shared<const config::Project>(scenario.project());
  try {
    const test::Decision decision = scenario.decide(input, files);
    const Request& request = *decision.request;
    expect_sound(decision);
    expect(decision.reply.acknowledged().size() == request.reports.size(),
           "no name adds an acknowledgement, or hides one");
    for (const Report& report : request.reports) {
      expect(std::max(report.stderr_text.size(), report.output_files.size()) <= 65535,
             "a report fits its columns");
      expect(!xml::Document(report.output_files).error(), "the list of outputs is XML");
    }
    expect(db::host_misc(request).ends_with('}') && db::host_serial_number(request).size() < 255,
           "the host's description fits its column");
    const std::string excerpt = wire::excerpt_of_request(input, request, 60'000);
    expect(excerpt.empty() || !contains(excerpt, request.authenticator), "no key is kept");
    if (wire::is_one_element(request.preferences)) {
      expect(wire::read_computing_preferences(request.preferences.xml, "home").memory_share <= 1,
             "a share is no more than the whole");
    }
    return true;
  } catch (const wire::BadRequest&) {
    return false;
  }
}

Seeds upload_seeds() {
  const project::OutputTemplate outputs({"out"}, Bytes{100});
  const std::string text = project::ResultWriter(scratch_project()).write(outputs, "job_0");
  const xml::Document document(text);
  const xml::Element info = document.top()["file_info"];
  return {test::upload_request(info, "some output"), test::upload_request(info, "<data>\n"),
          test::upload_request(info, "some output", 5),
          "<data_server_request>\n<get_file_size>job_0_r1_0</get_file_size>\n"};
}

std::size_t files_under(const fs::path& folder) {
  return static_cast<std::size_t>(std::ranges::count_if(
      fs::recursive_directory_iterator(folder),
      [](const fs::directory_entry& entry) { return !entry.is_directory(); }));
}

// A mutator cannot forge a signature, so each input also goes to a project that asks for none.
bool run_upload(std::string_view input) {
  static const std::size_t files_at_first = files_under(scratch_project().directory);
  static const std::array projects = [] {
    std::array both{scratch_project(), scratch_project()};
    both[1].options.ignore_upload_certificates = true;
    return both;
  }();
  const fs::path folder = projects[0].directory / "upload";
  bool stored = false;
  for (const config::Project& project : projects) {
    const project::UploadReply reply = test::post_upload(project, input);
    expect(!xml::Document(reply.text()).error(), "the reply is whole");
    expect(reply.cause.empty(), "no request looks like a fault of the server: " + reply.cause);
    expect(reply.size <= input.size(), "no more is stored than was sent");
    stored = stored || reply.size > 0;
    if (fs::is_empty(folder)) continue;
    fs::remove_all(folder);
    fs::create_directory(folder);
  }
  expect(!stored || files_under(projects[0].directory) == files_at_first,
         "nothing is written outside the upload folder");
  return stored;
}

}  // namespace

const Target requests{"requests", request_seeds, run_request};
const Target uploads{"uploads", upload_seeds, run_upload};

}  // namespace allot::fuzz
