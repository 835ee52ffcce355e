#include <functional>

#include <fmt/format.h>

#include "support/cards.h"
#include "support/catch.h"
#include "support/scenario.h"

namespace allot::test {
namespace {

using Change = std::function<void(Scenario&)>;

Change as_is() {
  return [](Scenario&) {};
}
Change with_host(std::string xml) {
  return [xml = std::move(xml)](Scenario& scenario) { scenario.computer.host_xml += xml; };
}
Change with_request(std::string xml) {
  return [xml = std::move(xml)](Scenario& scenario) { scenario.computer.extra_xml += xml; };
}
Change with_preferences(std::string xml) {
  return [xml = std::move(xml)](Scenario& scenario) { scenario.project_preferences = xml; };
}
Change with_os(std::string name, std::string version) {
  return [name = std::move(name), version = std::move(version)](Scenario& scenario) {
    scenario.computer.os_name = name;
    scenario.computer.os_version = version;
  };
}
Change with_card(Card card, const std::string& own_xml = "") {
  card.own_xml = own_xml + card.own_xml;
  return [xml = card.xml()](Scenario& scenario) { scenario.computer.gpus_xml += xml; };
}
Change both(Change a, Change b) {
  return [a = std::move(a), b = std::move(b)](Scenario& scenario) {
    a(scenario);
    b(scenario);
  };
}
Change with_wsl(const std::string& distro) {
  return both(
      with_os("Microsoft Windows 11", "x64 Edition, (10.00.22631.00)"),
      with_host("<wsl>" + (distro.empty() ? "" : "<distro>" + distro + "</distro>") + "</wsl>"));
}
Card changed(Card card, const std::function<void(Card&)>& change) {
  change(card);
  return card;
}

Decision decide(const std::string& name, const std::optional<std::string>& elements,
                const Change& change) {
  Scenario scenario;
  if (elements) scenario.plan_classes = plan_class(name, *elements);
  scenario.add_version(name);
  scenario.add_jobs(1, 1000, {.batch = 5});
  change(scenario);
  return scenario.decide();
}

struct Case {
  std::string plan_class;  // Its elements, or the name of a built-in one.
  Change host;
  std::string refusal;  // What the volunteer is told; empty if a task is sent.
};

void check(const Case& expected, const Decision& decision) {
  INFO(expected.plan_class << '\n' << decision.log);
  CHECK(decision.count() == (expected.refusal.empty() ? 1 : 0));
  CHECK_THAT(decision.reply.messages(), Has(expected.refusal));
  CHECK_THAT(decision.log, Has(expected.refusal));
}

void check_spec(const std::vector<Case>& cases, const std::string& common = "") {
  for (const Case& one : cases) check(one, decide("class", common + one.plan_class, one.host));
}

// "<a>1</a>" from ("a", 1).
template <class T>
std::string is(const char* name, const T& value) {
  return fmt::format("<{0}>{1}</{0}>", name, value);
}

TEST_CASE("elements about the client, the user and the job", "[policy]") {
  const std::string preference =
      is("project_prefs_tag", "colour") + is("project_prefs_regex", "^re");
  check_spec({
      {is("min_core_client_version", 72005) + is("max_core_client_version", 72005), as_is(), ""},
      {is("min_core_client_version", 72006), as_is(),
       "needs BOINC 7.20.6, this computer has 7.20.5"},
      {is("max_core_client_version", 72004), as_is(), "needs at most BOINC 7.20.4"},
      {is("user_id", 7), as_is(), ""},
      {is("user_id", 8), as_is(), "reserved for another account"},
      {is("infeasible_random", 1), as_is(), "at random"},
      {is("min_wu_id", 1) + is("max_wu_id", 1) + is("min_batch", 5) + is("max_batch", 5), as_is(),
       ""},
      {is("min_wu_id", 2), as_is(), "not meant for"},
      {is("max_wu_id", 5), [](Scenario& s) { s.jobs[0].workunit = WorkunitId{6}; },
       "not meant for"},
      {is("min_batch", 6), as_is(), "not meant for"},
      {is("max_batch", 4), as_is(), "not meant for"},
      {preference, with_preferences("<project_specific><colour>red</colour></project_specific>"),
       ""},
      {preference, with_preferences("<colour>blue</colour>"), "project preference colour"},
      {preference, as_is(), "project preference colour"},
      {preference + "<project_prefs_default_true/>", as_is(), ""},
      {is("avg_ncpus", 2), with_preferences(is("max_cpus", 1)), "uses 2 CPUs"},
  });
}

TEST_CASE("elements about the CPU", "[policy]") {
  check_spec({
      {is("cpu_feature", "AVX2") + is("cpu_feature", "fma"), as_is(), ""},
      {is("cpu_feature", "avx2") + is("cpu_feature", "avx512f"), as_is(),
       "the CPU feature avx512f"},
      {is("cpu_feature", "sse4"), as_is(), "the CPU feature sse4"},
      {is("cpu_feature", "3dnow"), [](Scenario& s) { s.computer.model = "K7 [mmx 3DNow]"; }, ""},
      {is("cpu_vendor_regex", "Intel$") + is("cpu_model_regex", "i[357]-8"), as_is(), ""},
      {is("cpu_vendor_regex", "AMD"), as_is(), "a CPU vendor that matches"},
      {is("cpu_model_regex", "Xeon"), as_is(), "a CPU model that matches"},
      {is("min_ncpus", 4), as_is(), ""},
      {is("min_ncpus", 5), as_is(), "needs 5 usable CPUs, this computer has 4"},
      {is("mem_usage_base_mb", 13'000) + is("mem_usage_per_cpu_mb", 1000), as_is(), "of memory"},
      {"<opencl/>", as_is(), "needs OpenCL"},
      {"<opencl/>" + is("min_opencl_version", 200),
       with_host(
           is("opencl_cpu_prop", is("opencl_cpu_info", is("opencl_device_version", "OpenCL 1.2"))) +
           is("opencl_cpu_prop", is("opencl_cpu_info", is("opencl_device_version", "OpenCL 2.1")))),
       ""},
  });
}

TEST_CASE("a plan class holds a host to its range of system versions", "[policy]") {
  const Change ubuntu = with_os(
      "Linux Ubuntu", "Ubuntu 20.10 [5.10.0-051000rc3-generic|libc 2.32 (Ubuntu GLIBC 2.32)]");
  const Change windows = with_os("Microsoft Windows 10", "Core x64 Edition, (10.00.19045.00)");
  const auto exactly = [](const char* least, const char* most, auto value) {
    return is(least, value) + is(most, value);
  };
  check_spec({
      {exactly("min_os_version", "max_os_version", 51000) + is("min_libc_version", 232), ubuntu,
       ""},
      {is("min_libc_version", 233), ubuntu, "needs libc 2.33, this computer has 2.32"},
      {is("min_os_version", 51001), ubuntu, "version 5.10.1, this computer has 5.10.0"},
      {exactly("min_os_version", "max_os_version", 1'001'904'500), windows, ""},
      {exactly("min_os_version", "max_os_version", 230400), with_os("Darwin", "23.4.0"), ""},
      {is("max_os_version", 99999), with_os("FreeBSD", "4.0.1"), "reports none"},
      {is("os_regex", "^Ubuntu"), ubuntu, ""},
      {is("os_regex", "Linux"), ubuntu, "an OS version that matches"},
      {exactly("min_android_version", "max_android_version", 90000),
       with_os("Android", "4.9.112 (Android 9)"), ""},
      {is("max_android_version", 79999), with_os("Android", "3.18.71 (Android 8.1.0)"),
       "this computer has 8.1.0"},
      {is("max_android_version", 79999), ubuntu, "Android"},
  });
}

TEST_CASE("elements about VirtualBox", "[policy]") {
  const Change installed = with_host(is("virtualbox_version", "6.1.38r153438"));
  check_spec(
      {
          {"<is64bit/><vm_accel_required/>" + is("min_vbox_version", 60138), installed, ""},
          {"<is64bit/>", as_is(), "needs a working VirtualBox"},
          {"<is64bit/>", with_host(is("virtualbox_version", "6.1.38 (unusable)")),
           "working VirtualBox"},
          {"", installed, "without a 64-bit system"},
          {"<is64bit/>" + is("min_vbox_version", 70000), installed, "needs VirtualBox 7.0.0"},
          {"<is64bit/>" + is("max_vbox_version", 60100), installed, "at most VirtualBox 6.1.0"},
          {"<is64bit/>" + is("exclude_vbox_version", 60138), installed,
           "not work with VirtualBox 6.1.38"},
          {"<is64bit/><vm_accel_required/>",
           both(installed, with_host("<p_vm_extensions_disabled/>")), "hardware virtualisation"},
      },
      "<virtualbox/>");
}

TEST_CASE("a plan class that needs containers or WSL goes only to hosts that have them",
          "[policy]") {
  const Change podman = with_host(is("docker_version", "5.0.2") + is("docker_type", 2));
  const std::string engine = is("docker_version", "24.0");
  const std::string own = is("distro_name", "boinc-buda-runner") + engine + is("distro_version", 6);
  const std::string on_gpu = "<docker/><cuda/>" + is("gpu_type", "nvidia");
  check_spec({
      {"<docker/>", as_is(), "needs Docker or Podman"},
      {"<docker/>", podman, ""},
      {"<docker/>", both(podman, with_request("<dont_use_docker/>")), "dont_use_docker"},
      {"<docker/>", with_wsl(""), "needs Docker or Podman"},
      {"<docker/>", with_wsl(engine), ""},
      {"<docker/>", with_wsl(engine + "<disallowed/>"), "needs Docker or Podman"},
      {"<docker/>", both(podman, with_os("Darwin", "23.4.0")), "needs BOINC 8.2.6"},
      {"<docker/>" + is("min_boinc_wsl_distro_version", 6), with_wsl(own), ""},
      {"<docker/>" + is("min_boinc_wsl_distro_version", 7), with_wsl(own),
       "version 7 of BOINC's WSL"},
      {"<docker/>" + is("min_boinc_wsl_distro_version", 7), podman, ""},
      {on_gpu, both(with_card(nvidia()), with_wsl(engine)), "usable from WSL"},
      {on_gpu,
       both(with_card(nvidia()),
            with_wsl(engine + is("wsl_gpu", is("name", "nvidia") + "<has_cuda/>"))),
       ""},
      {"<wsl/>", as_is(), "needs a WSL distribution"},
      {"<wsl/>", both(with_wsl(engine), with_request("<dont_use_wsl/>")), "dont_use_wsl"},
      {"<wsl/>" + is("min_libc_version", 231), with_wsl(is("libc_version", "2.35")), ""},
      {"<wsl/>" + is("min_libc_version", 236), with_wsl(is("libc_version", "2.35")), "libc 2.36"},
  });
}

TEST_CASE("elements about NVIDIA cards and OpenCL", "[policy]") {
  const Change card = with_card(nvidia());
  const Change pair = with_card(nvidia(), is("count", 2));
  const auto old_client = [](Scenario& s) { s.computer.client = {7, 2, 42}; };
  check_spec(
      {
          {"<cuda/>" + is("min_nvidia_compcap", 705) + is("max_cuda_version", 11040), card, ""},
          {"", with_card(amd()), "needs an NVIDIA GPU"},
          {"<cuda/>", with_card(nvidia(), is("have_cuda", 0)), "needs CUDA"},
          {is("min_nvidia_compcap", 800), card, "compute capability 8.0, this card has 7.5"},
          {is("max_nvidia_compcap", 700), card, "at most compute capability 7.0"},
          {"<cuda/>" + is("min_cuda_version", 12000), card,
           "needs CUDA 12.0, this computer has 11.4"},
          {"<cuda/>" + is("max_cuda_version", 10020), card, "at most CUDA 10.2"},
          {is("min_driver_version", 52500), card, "GPU driver 525.00, this computer has 470.57"},
          {is("max_driver_version", 40000), card, "at most GPU driver 400.00"},
          {is("min_driver_version", 52500), with_card(nvidia(), is("drvVersion", 0)), ""},
          {is("min_gpu_ram_mb", 6144), card, "needs 6 GB of GPU memory, this card has 4 GB"},
          {is("min_gpu_peak_flops", 2e12), card, "a peak speed of 2000 GFLOPS"},
          {is("max_gpu_peak_flops", 5e11), card, "at most a peak speed of 500 GFLOPS"},
          {is("ngpus", 2), card, "needs 2 GPUs for each task"},
          {"<opencl/><double_precision_fp/>" + is("min_opencl_version", 102), card, ""},
          {"<opencl/>", with_card(nvidia(), is("have_opencl", 0)), "needs OpenCL"},
          {"<opencl/>" + is("min_opencl_version", 200), card, "needs OpenCL 2.0"},
          {"<opencl/>" + is("max_opencl_version", 101), card, "at most OpenCL 1.1"},
          {"<opencl/>" + is("min_opencl_driver_revision", 180012), card, "OpenCL driver 1800.12"},
          {"<opencl/>" + is("max_opencl_driver_revision", 180010), card, "at most OpenCL driver"},
          {"<allot_refuse_old_multi_gpu/>", both(pair, old_client), "BOINC 7.3.19"},
          {"<allot_refuse_old_multi_gpu/>", both(card, old_client), ""},
          {"<allot_refuse_old_multi_gpu/>", pair, ""},
      },
      is("gpu_type", "nvidia"));
}

TEST_CASE("an NVIDIA card is judged without what an old client cannot report", "[policy]") {
  const Card card = changed(nvidia(), [](Card& c) { c.megabytes = 8192; });
  check_spec(
      {{is("gpu_type", "nvidia") + is("min_gpu_ram_mb", 6144) + is("min_driver_version", 47050),
        with_card(card, is("totalGlobalMem", 4095 * megabyte.value) + is("drvVersion", 47099)),
        ""}});
}

TEST_CASE("elements about AMD cards", "[policy]") {
  const Change card = with_card(amd());
  check_spec(
      {
          {"<cal/><need_ati_libs/><need_amd_libs/>" + is("min_driver_version", 10'041'848), card,
           ""},
          {"<cal/>", with_card(amd(), is("have_cal", 0)), "with CAL"},
          {"<need_amd_libs/>", card, "the AMD CAL libraries"},
          {"<need_ati_libs/>", with_card(amd(), is("atirt_detected", 0)), "the ATI CAL libraries"},
          {is("min_driver_version", 10'041'849), card, "GPU driver 1.4.1849"},
          {is("min_cal_target", 9), card, "CAL target 9"},
          {is("max_cal_target", 7), card, "at most CAL target 7"},
          {"<without_opencl/>", card, "without OpenCL"},
      },
      is("gpu_type", "amd"));
}

TEST_CASE("one class serves every Apple GPU, and a pattern serves other makers", "[policy]") {
  const std::string metal = is("gpu_type", "apple") + is("min_metal_support", 3);
  check_spec({{metal, with_card(apple()), ""},
              {metal, with_card(apple(), is("metal_support", 2)), "needs Metal 3"},
              {is("gpu_type_regex", "Mali"), with_card(other_maker("Adreno 640")), "type of GPU"}});

  const auto [elements, card, type] = GENERATE(table<std::string, Card, std::string>({
      {is("gpu_type", "apple_gpu"), apple(), "apple_gpu"},
      {is("gpu_type", "apple_gpu"), other_maker("Apple M1 Max"), "Apple M1 Max"},
      {is("gpu_type_regex", "Adreno"), other_maker("QUALCOMM Adreno(TM) 640"),
       "QUALCOMM Adreno(TM) 640"},
      {is("gpu_type", "Mali-G78"), other_maker("Mali-G78"), "Mali-G78"},
  }));
  const Decision decision = decide("opencl_any", "<opencl/>" + elements, with_card(card));
  CHECK(decision.reply["app_version"]["coproc"]["type"].text() == type);
}

TEST_CASE("the built-in classes", "[policy]") {
  const Change gtx_285 = with_card(nvidia(), is("major", 1) + is("minor", 3));
  const Change vbox = with_host(is("virtualbox_version", "7.0.10"));
  const std::vector<Case> cases{
      {"mt", as_is(), ""},
      {"mt", [](Scenario& s) { s.computer.cpus = 1; }, "needs 2 usable CPUs"},
      {"opencl_cpu_intel", as_is(), "Intel's OpenCL"},
      {"opencl_cpu_intel", with_host(is("opencl_cpu_prop", is("platform_vendor", "Intel(R)"))), ""},
      {"nci", as_is(), ""},
      {"sse3", [](Scenario& s) { s.computer.features = "sse2"; }, "pni"},
      {"vbox64_mt", vbox, ""},
      {"vbox32", vbox, "without a 64-bit system"},
      {"wsl", with_wsl(is("distro_name", "Debian")), ""},
      {"wsl", as_is(), "WSL"},
      {"cuda", gtx_285, ""},
      {"cuda23", gtx_285, ""},
      {"cuda23", with_card(nvidia()), "at most compute capability 1.99"},
      {"cuda_fermi", gtx_285, "compute capability 2.0"},
      {"cuda_fermi", with_card(nvidia(), is("available_ram", 3e8)), "384 MB of free GPU memory"},
      {"cuda55", with_card(nvidia()), "plan class"},
      {"ati", with_card(amd(), "<amdrt_detected/>"), ""},
      {"ati13amd", with_card(amd()), "AMD CAL libraries"},
      {"ati13ati", with_card(amd()), ""},
      {"ati14", with_card(amd(), is("CALVersion", "1.3.186")), "GPU driver 1.4.0"},
      {"ati99", with_card(amd()), "plan class"},
      {"opencl_ati_101", with_card(amd()), ""},
      {"opencl_ati_101", with_card(nvidia()), "needs an AMD GPU"},
      {"opencl_nvidia_200", with_card(nvidia()), "needs OpenCL 2.0"},
      {"opencl_intel_gpu_102", with_card(intel()), ""},
      {"opencl_apple_gpu", with_card(apple()), ""},
  };
  for (const Case& one : cases) check(one, decide(one.plan_class, std::nullopt, one.host));
}

TEST_CASE("with a spec file the built-in classes are gone", "[policy]") {
  const Decision decision = decide("mt", std::nullopt, [](Scenario& s) { s.plan_classes = ""; });
  CHECK(decision.stop() == Reason::class_undefined);
}

TEST_CASE("what a CPU task uses", "[policy]") {
  const std::string elements = is("max_threads", 8) + "<nthreads_cmdline/>" +
                               is("mem_usage_base_mb", 1000) + is("mem_usage_per_cpu_mb", 4000) +
                               is("projected_flops_scale", 0.5);
  const Decision decision =
      decide("class", elements, [](Scenario& s) { s.jobs[0].memory = {1e12}; });

  const Usage& usage = decision.chosen().usage;
  CHECK(usage.cpus.value == 3);  // A fourth thread would not fit in 14.4 GB.
  CHECK(usage.command_line == "--memory_size_mb 13000 --nthreads 3");
  CHECK(usage.peak.value == 3e9);
  CHECK(usage.projected.value == 1.5e9);
  CHECK(decision.reply["workunit"]["rsc_memory_bound"].number() == 13'000 * megabyte.value);
}

TEST_CASE("a 32-bit version gets as many threads as it can address", "[policy]") {
  const std::string elements = is("max_threads", 4) + is("mem_usage_per_cpu_mb", 1024);
  const Decision decision = decide("class", elements, [](Scenario& s) {
    s.computer.platforms = {linux_32};
    s.catalog.apps.at(first_app).versions[0].platform = linux_32;
  });
  CHECK(decision.chosen().usage.cpus.value == 2);
}

TEST_CASE("what a GPU task uses", "[policy]") {
  const std::string common = is("gpu_type", "nvidia") + is("cpu_frac", 0.01) +
                             is("gpu_peak_flops_scale", 0.198) + is("gpu_ram_used_mb", 1000);
  const auto [elements, cards] = GENERATE(table<std::string, double>({
      {"", 1},
      {is("ngpus", 0.5), 0.5},
      {is("ngpus", -1), 0.25},  // Four fit in the card's memory.
      {is("ngpus", 0.5) + is("gpu_utilization_tag", "share"), 0.25},
  }));
  const Decision decision = decide("class", common + elements,
                                   both(with_card(nvidia()), with_preferences(is("share", 0.5))));

  const double speed = 1 / ((0.01 / 1e9) + (0.99 / (198e9 * cards)));
  const xml::Element version = decision.reply["app_version"];
  CHECK(version["coproc"]["count"].number() == cards);
  CHECK(version["gpu_ram"].number() == 1000 * megabyte.value);
  CHECK(version["avg_ncpus"].number().value_or(0) == Approx(0.01 * speed / 1e9));
  CHECK(decision.chosen().usage.projected.value == Approx(speed));
  CHECK(decision.chosen().usage.peak.value == Approx((198e9 * cards) + (0.01 * speed)));
}

TEST_CASE("an Intel HD 4000 gets no double-precision version, and is told why", "[policy]") {
  Scenario scenario;
  for (const char* maker : {"nvidia", "amd", "intel"}) {
    const std::string name = fmt::format("opencl_{}_fp64", maker);
    scenario.plan_classes =
        scenario.plan_classes.value_or("") +
        plan_class(name, is("gpu_type", maker) + "<opencl/><double_precision_fp/>");
    scenario.add_version(name);
  }
  scenario.add_jobs(5);
  scenario.computer.seconds = 0;
  with_card(changed(intel(), [](Card& c) { c.double_precision = false; }))(scenario);

  const Decision decision = scenario.decide();

  CHECK(decision.count() == 0);
  CHECK(decision.reply.messages() == "app1 for Intel GPU needs double precision.\n");
  CHECK_THAT(decision.log,
             Has("AV#1 (app1 100 x86_64-pc-linux-gnu opencl_nvidia_fp64) is unusable"));
}

TEST_CASE("an AMD card without OpenCL gets the CAL version", "[policy]") {
  Scenario scenario;
  if (GENERATE(false, true)) {  // The OpenCL class forgets to say so, as its name does.
    const std::string common = is("gpu_type", "amd") + is("min_gpu_ram_mb", 250);
    scenario.plan_classes =
        plan_class("opencl_ati_101", common + is("projected_flops_scale", 100)) +
        plan_class("ati14", common);
  }
  scenario.add_version("opencl_ati_101");
  scenario.add_version("ati14");
  scenario.add_jobs(1);
  with_card(changed(amd(), [](Card& c) { c.opencl = ""; }))(scenario);

  CHECK(scenario.decide().chosen().plan_class() == "ati14");
}

}  // namespace
}  // namespace allot::test
