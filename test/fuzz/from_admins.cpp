// The files that an admin writes.
#include <fstream>

#include <fmt/format.h>

#include "base/subprocess.h"
#include "config/plan_class_spec.h"
#include "config/reservations/calendar.h"
#include "fuzz/targets.h"
#include "policy/reservations/placement.h"
#include "project/jobs/input_template.h"
#include "project/results/templates.h"

namespace allot::fuzz {
namespace {

void expect_placed(const config::Faults& faults) {
  for (const config::Fault& fault : faults) {
    expect(!fault.file.empty() && fault.line >= 1 && !fault.message.empty(),
           "a fault has its file, line and cause");
  }
}

// Returns whether `read` took its file.
bool is_usable(const auto& read) {
  try {
    read();
    return true;
  } catch (const config::Unusable& error) {
    expect_placed({error.fault()});
    return false;
  }
}

// In a folder that is used again and again.
fs::path saved_as(const fs::path& name, std::string_view content) {
  static const ScratchFolder folder;
  fs::path path = folder.path() / name;
  if (name.has_parent_path()) fs::create_directories(path.parent_path());
  std::ofstream(path, std::ios::binary) << content;
  return path;
}

Seeds configuration_seeds() {
  Seeds seeds{
      "<config><max_jobs_in_progress><project><total_limit><jobs>9</jobs></total_limit></project>"
      "<app><app_name>app1</app_name><gpu_limit><jobs>2</jobs><per_proc/></gpu_limit></app>"
      "</max_jobs_in_progress></config>",
      "<boinc><config><ban_os>^Win.*98</ban_os><allot_trusted_proxy>10.0.0.0/8</"
      "allot_trusted_proxy>"
      "</config><daemons><daemon><cmd>feeder -d 3 --allapps --appids 1,2 --purge_stale 60 "
      "--priority_order</cmd><disabled>0</disabled></daemon></daemons></boinc>"};
  // Of the smaller files.
  seeds.insert(
      seeds.end(),
      {"# Mirrors\r\n3600 http://a.example.org/\n-7200 http://b.example.org/\n", "1e9\n2e9\n",
       R"({"cpu_type": "intel", "plan_class": "docker", "file_infos": "", "file_refs": ""})"});
  const std::vector<std::string_view> names = config::option_names();
  for (std::size_t first = 0; first < names.size(); first += 4) {
    std::string options;
    for (std::size_t i = first; i < std::min(first + 4, names.size()); ++i)
      options += fmt::format("<{0}>1</{0}>\n", names[i]);
    seeds.push_back("<boinc><config>\n" + options + "</config></boinc>\n");
  }
  return seeds;
}

void read_as_aux_files(std::string_view input, config::Faults& faults) {
  fs::path last;
  for (const char* name : {"buda_apps/a/desc.json", "buda_apps/a/v/variant.json", "gui_urls.xml",
                           "file_delete_regex", "size_census_app1", "download_servers"}) {
    last = saved_as(name, input);
  }
  const config::AuxConfig aux = config::read_aux_config(last.parent_path(), faults);
  expect(!xml::Document(aux.gui_urls).error(), "what goes into replies is XML");
}

bool run_configuration(std::string_view input) {
  static const test::Scenario scenario = busy_scenario({"", "mt", "cuda_fermi"});
  static const std::string request = scenario.computer.request();
  const auto project = std::make_shared<config::Project>();
  config::Options& options = project->options;
  const bool is_main = is_usable([&] { options = config::read_config(input, project->faults); });
  if (!is_main) {
    is_usable([&] { config::read_config_aux(input, options.scheduling, project->faults); });
    if (!input.starts_with("<boinc>")) read_as_aux_files(input, project->faults);
  }
  expect_placed(project->faults);
  if (is_main || !options.scheduling.in_progress_by_app.empty())
    expect_sound(scenario.decide(request, project));
  return is_main;
}

Seeds plan_class_seeds() {
  Seeds seeds;
  for (const char* elements :
       {"<min_ncpus>2</min_ncpus><max_threads>8</max_threads><nthreads_cmdline/>"
        "<mem_usage_base_mb>100</mem_usage_base_mb><mem_usage_per_cpu_mb>50</mem_usage_per_cpu_mb>"
        "<projected_flops_scale>1.5</projected_flops_scale><cpu_feature>avx</cpu_feature>",
        "<gpu_type>nvidia</gpu_type><cuda/><min_nvidia_compcap>200</min_nvidia_compcap>"
        "<ngpus>0.5</ngpus><cpu_frac>0.2</cpu_frac><gpu_ram_used_mb>300</gpu_ram_used_mb>"
        "<gpu_peak_flops_scale>0.5</gpu_peak_flops_scale><min_driver_version>1</"
        "min_driver_version>",
        "<gpu_type>amd</gpu_type><opencl/><min_opencl_version> 101 <min_opencl_version>"
        "<ngpus>-1</ngpus><min_gpu_ram_mb>256</min_gpu_ram_mb><gpu_utilization_tag>u"
        "</gpu_utilization_tag><double_precision_fp/>",
        "<avg_ncpus>2</avg_ncpus><os_regex>Debian|Ubuntu</os_regex><min_wu_id>2</min_wu_id>"
        "<max_batch>4</max_batch><infeasible_random>0.1</infeasible_random>",
        "<virtualbox/><is64bit/><min_vbox_version>50000</min_vbox_version><docker/><wsl/>"
        "<min_libc_version>217</min_libc_version><max_core_client_version>9</"
        "max_core_client_version>"
        "<project_prefs_tag>t</project_prefs_tag><project_prefs_regex>1</project_prefs_regex>"}) {
    seeds.push_back("<plan_classes>\n" + test::plan_class("a", elements) + "<!-- b -->\n" +
                    test::plan_class("b", "<user_id>1</user_id>") + "</plan_classes>\n");
  }
  return seeds;
}

bool run_plan_classes(std::string_view input) {
  static const test::Scenario scenario = busy_scenario({"a", "b"});
  static const std::string request = scenario.computer.request();
  static const config::Project plain = scenario.project();
  const auto project = std::make_shared<config::Project>(plain);
  const PlanClassFile& classes =
      project->plan_classes.emplace(config::read_plan_classes(input, project->faults));
  expect_placed(project->faults);
  if (classes.contains("a") || classes.contains("b"))
    expect_sound(scenario.decide(request, project));
  return project->faults.empty();
}

Seeds template_seeds() {
  return {
      "<input_template>\n<file_info><number>0</number><sticky/></file_info>\n<file_info>"
      "<physical_name>db</physical_name><url>http://example.org/</url><md5_cksum>0</md5_cksum>"
      "<nbytes>5</nbytes></file_info>\n<workunit>\n<file_ref><file_number>0</file_number>"
      "<open_name>in</open_name><copy_file/></file_ref><file_ref><open_name>d/b</open_name>"
      "</file_ref>\n<command_line>-a &amp; b</command_line><delay_bound>9</delay_bound>"
      "<other><x>1</x></other></workunit>\n</input_template>\n",
      "<output_template>\n<file_info><name><OUTFILE_0/></name><generated_locally/>"
      "<max_nbytes>5000</max_nbytes><url><UPLOAD_URL/></url></file_info>\n<result><file_ref>"
      "<file_name><OUTFILE_0/></file_name><open_name>out</open_name><optional>1</optional>"
      "</file_ref><report_immediately/></result>\n</output_template>\n"};
}

bool run_templates(std::string_view input) {
  const fs::path file = saved_as("template", input);
  const auto expect_xml = [](const std::string& text) {
    expect(!xml::Document(text).error(), "a job's text is XML");
  };
  const bool as_input = is_usable([&] {
    const project::InputTemplate read = project::read_input_template(file);
    expect_xml(read.other_elements);
    for (const auto& one : read.files) expect_xml(one.checksums + one.flags + one.reference);
  });
  const bool as_output = is_usable([&] {
    expect_xml(project::OutputTemplate(file).expand("job_0", "http://example.org/?a&b", nullptr));
  });
  return as_input || as_output;
}

Seeds reservation_seeds() {
  return {
      "PREEMPTPOLICY SUSPEND\nRMPOLLINTERVAL 00:00:30\nMAXPREEMPTIONS 2\nTIMEZONE Europe/Berlin\n"
      "NODECFG[1]\nNODECFG[2] # A comment\nQOSCFG[hi] QFLAGS=PREEMPTOR\nGROUPCFG[g] USERS=1,2\n"
      "CLASSCFG[short] QDEF=hi QLIST=hi MAX.WCLIMIT=1:00:00 WCOVERRUN=60 MAX.PROC=4\n"
      "SRCFG[day] STARTTIME=8:00:00 ENDTIME=17:00:00 DAYS=MON,TUE DEPTH=3 \\\n TASKCOUNT=6 TPN=2\n"
      "SRCFG[day] RESOURCES=PROCS:1;MEM:512 CLASSLIST=short-,!long GROUPLIST=*g FLAGS=SPACEFLEX\n",
      "NODECFG[1]\nSRCFG[a] PERIOD=INFINITY HOSTLIST=1 OWNER=GROUP:g FLAGS=OWNERPREEMPT\n"
      "SRCFG[b] PERIOD=WEEK STARTTIME=1:00:00:00 TASKCOUNT=1 ACCESS=DEDICATED\n"};
}

bool run_reservations(std::string_view input) {
  const config::ReservationsFile file = config::read_reservations(std::string(input));
  expect_placed(file.faults);
  expect_placed(file.doubts);
  if (!file.faults.empty()) return false;

  std::vector<Node> nodes;
  nodes.reserve(file.dedicated_hosts.hosts.size());
  for (const HostId host : file.dedicated_hosts.hosts)
    nodes.push_back({host, Instances{8}, gigabyte * 16, test::noon});
  const std::vector<Occurrence> booked = config::occurrences(file.dedicated_hosts, test::noon);
  policy::place(file.dedicated_hosts, booked, nodes, test::noon);
  for (const Node& node : nodes) {
    for (const Hold& hold : node.holds) {
      double cpus = 0;
      for (const Hold& other : node.holds) cpus += other.covers(hold.start) ? other.cpus.value : 0;
      expect(cpus <= node.cpus.value, "no CPU is reserved twice");
    }
  }
  return true;
}

}  // namespace

const Target configuration{"configuration", configuration_seeds, run_configuration};
const Target plan_classes{"plan-classes", plan_class_seeds, run_plan_classes};
const Target templates{"templates", template_seeds, run_templates};
const Target reservations{"reservations", reservation_seeds, run_reservations};

}  // namespace allot::fuzz
