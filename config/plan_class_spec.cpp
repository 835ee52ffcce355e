#include "config/plan_class_spec.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include <fmt/format.h>

#include "base/text.h"

namespace allot::config {
namespace {

using needs::Has;
using needs::Within;

constexpr const char* file_name = "plan_class_spec.xml";

// One <plan_class>, turned into requirements in the order in which they should be reported.
class ClassReader {
 public:
  ClassReader(const xml::Element& element, SourceFile& file) : element_(element), file_(file) {}

  PlanClass read() {
    read_gpu_use();
    read_audience();
    read_cpu_and_system();
    read_virtualbox();
    read_containers();
    read_gpu_needs();
    read_opencl();
    read_cpu_use();
    return std::move(result_);
  }

  // The elements that read() looked for.
  [[nodiscard]] const std::set<std::string_view>& known() const { return known_; }

 private:
  std::vector<xml::Element> all(const char* name) {
    known_.insert(name);
    return element_.children(name);
  }
  xml::Element get(const char* name) {
    const auto found = all(name);
    return found.empty() ? xml::Element{} : found.back();
  }
  bool flag(const char* name) { return get(name) && file_.boolean(get(name)).value_or(false); }
  double amount(const char* name, double otherwise = 0) {
    return get(name) ? file_.amount(get(name)).value_or(otherwise) : otherwise;
  }
  // Speeds are multiplied by these, and must stay finite and above 0.
  double factor(const char* name, double value) {
    if (value != 0 && (std::abs(value) < 1e-6 || std::abs(value) > 1e6))
      file_.fault(get(name), fmt::format("<{}> must be from 0.000001 to 1000000", name));
    return value;
  }
  double positive(const char* name, double otherwise) {
    const double value = factor(name, amount(name, otherwise));
    if (value == 0) file_.fault(get(name), fmt::format("<{}> must be above 0", name));
    return value;
  }
  std::optional<Pattern> pattern(const char* name) {
    try {
      if (const xml::Element element = get(name)) return Pattern(element.text());
    } catch (const std::invalid_argument& error) {
      file_.fault(get(name), fmt::format("<{}>: {}", name, error.what()));
    }
    return std::nullopt;
  }

  void need(Requirement requirement) { result_.requirements.push_back(std::move(requirement)); }

  // Limits include their bounds, and 0 is no limit.
  void within(Within range, bool applies = true) {
    if (range.most == 0) range.most = Within{}.most;
    if (applies && (range.least > 0 || std::isfinite(range.most))) need(range);
  }

  void matches(const char* name, needs::Matches::Text text) {
    if (auto regex = pattern(name)) need(needs::Matches{text, std::move(*regex)});
  }

  IdRange ids(const char* least, const char* most) {
    return {std::llround(std::min(amount(least), 1e18)),
            std::llround(std::min(amount(most), 1e18))};
  }

  void read_audience() {
    const double user = amount("user_id");
    within({Figure::user_id, user, user});
    within({Figure::client_version, amount("min_core_client_version"),
            amount("max_core_client_version")});
    if (const double probability = amount("infeasible_random"); probability > 0)
      need(needs::Luck{probability});

    const std::string tag = get("project_prefs_tag").text();
    const bool missing_passes = flag("project_prefs_default_true");
    if (auto regex = pattern("project_prefs_regex"); regex && !tag.empty()) {
      need(needs::Preference{tag, std::move(*regex), missing_passes});
    }
    result_.jobs = {ids("min_wu_id", "max_wu_id"), ids("min_batch", "max_batch")};
  }

  void read_cpu_and_system() {
    for (const xml::Element& feature : all("cpu_feature")) {
      need(needs::CpuFeature{lower(feature.text())});
    }
    matches("cpu_vendor_regex", needs::Matches::Text::cpu_vendor);
    matches("cpu_model_regex", needs::Matches::Text::cpu_model);
    matches("os_regex", needs::Matches::Text::os_version);
    within({Figure::cpus, amount("min_ncpus")});
    within({Figure::os_version, amount("min_os_version"), amount("max_os_version")});
    within({Figure::android_version, amount("min_android_version"), amount("max_android_version")});
  }

  void read_virtualbox() {
    const bool used = flag("virtualbox");
    const bool for_64_bit = flag("is64bit");
    const bool needs_acceleration = flag("vm_accel_required");
    if (used) {
      need(Within{Figure::client_version, client_version(7, 0, 0)});
      need(Has{Trait::virtualbox});
      need(Has{Trait::platform_64_bit, for_64_bit});
      if (needs_acceleration) need(Has{Trait::vm_acceleration});
    }
    within({Figure::virtualbox_version, amount("min_vbox_version"), amount("max_vbox_version")},
           used);
    for (const xml::Element& excluded : all("exclude_vbox_version")) {
      const double version = file_.amount(excluded).value_or(0);
      if (used) need(needs::Except{Figure::virtualbox_version, version});
    }
    result_.threads.need_vm_acceleration = used;
  }

  void read_containers() {
    const bool wsl = flag("wsl");
    const bool docker = flag("docker");
    if (docker) need(Has{Trait::docker_allowed});
    if (wsl || docker) need(Has{Trait::wsl_allowed});
    if (wsl) need(Has{Trait::wsl});
    within({Figure::boinc_distro_version, amount("min_boinc_wsl_distro_version")}, docker);
    if (docker) {
      need(Has{Trait::docker});
      need(Within{Figure::client_version_on_mac, client_version(8, 2, 6)});
      if (result_.gpu) need(Has{Trait::gpu_in_wsl});
    }
    within({Figure::libc_version, amount("min_libc_version")});
  }

  static Processor processor_named(std::string_view type) {
    if (type == "nvidia") return Processor::nvidia;
    if (type == "amd" || type == "ati") return Processor::amd;
    if (type.starts_with("intel")) return Processor::intel;
    return type == "apple" || type == "apple_gpu" ? Processor::apple : Processor::other;
  }

  void read_gpu_use() {
    const std::string type = get("gpu_type").text();
    const double cards = factor("ngpus", get("ngpus") ? file_.real(get("ngpus")).value_or(1) : 1);
    const double memory_used = amount("gpu_ram_used_mb");
    GpuUse use{.processor = processor_named(lower(type)),
               .type = type,
               .type_pattern = pattern("gpu_type_regex"),
               .cards = cards == 0 ? 1 : cards,
               .cards_preference = get("gpu_utilization_tag").text(),
               .cpu_part = amount("cpu_frac", 0.1),
               .efficiency = positive("gpu_peak_flops_scale", 1),
               .memory = megabyte * (memory_used > 0 ? memory_used : amount("min_gpu_ram_mb"))};
    if (use.cpu_part > 1) file_.fault(get("cpu_frac"), "<cpu_frac> must be 1 or less");
    if (!type.empty() || use.type_pattern) result_.gpu = std::move(use);
  }

  void read_gpu_needs() {
    const auto is = [&](Processor maker) { return result_.gpu && result_.gpu->processor == maker; };
    const bool cuda = flag("cuda") && is(Processor::nvidia);
    if (cuda) need(Has{Trait::cuda});
    within({Figure::compute_capability, amount("min_nvidia_compcap"), amount("max_nvidia_compcap")},
           is(Processor::nvidia));
    within({Figure::cuda_version, amount("min_cuda_version"), amount("max_cuda_version")}, cuda);

    const bool amd = is(Processor::amd);
    const bool ati_libraries = flag("need_ati_libs");
    if (flag("cal") && amd) need(Has{Trait::cal});
    if (ati_libraries && amd) need(Has{Trait::ati_libraries});
    if (flag("need_amd_libs") && amd && !ati_libraries) need(Has{Trait::amd_libraries});
    if (flag("without_opencl") && amd) need(Has{Trait::opencl, false});
    within({Figure::cal_target, amount("min_cal_target"), amount("max_cal_target")}, amd);
    within({Figure::metal_support, amount("min_metal_support")}, is(Processor::apple));

    const bool any = result_.gpu.has_value();
    // Some projects write a negative minimum, which the stock scheduler takes as advice only.
    const double driver = file_.real(get("min_driver_version")).value_or(0);
    within({Figure::driver_version, std::max(driver, 0.0), amount("max_driver_version"), true},
           any);
    within({Figure::gpu_memory, megabyte.value * amount("min_gpu_ram_mb")}, any);
    within({Figure::gpu_peak, amount("min_gpu_peak_flops"), amount("max_gpu_peak_flops")}, any);
    if (flag("allot_refuse_old_multi_gpu") && any) {
      need(Within{Figure::client_version_with_several_cards, client_version(7, 3, 19)});
    }
  }

  void read_opencl() {
    const bool used = flag("opencl");
    if (used) need(Has{Trait::opencl});
    within(
        {Figure::opencl_version, amount("min_opencl_version"), amount("max_opencl_version"), true},
        used);
    within({Figure::opencl_driver_revision, amount("min_opencl_driver_revision"),
            amount("max_opencl_driver_revision")},
           used);
    if (flag("double_precision_fp") && (used || result_.gpu)) need(Has{Trait::double_precision});
  }

  void read_cpu_use() {
    const auto threads = [&](const char* name) {
      return static_cast<int>(std::clamp(amount(name, 1), 1.0, 1e6));
    };
    ThreadUse& use = result_.threads;
    use.most = threads("max_threads");
    use.fewest_in_memory = threads("min_ncpus");
    use.on_command_line = flag("nthreads_cmdline");
    use.base_memory = megabyte * amount("mem_usage_base_mb");
    use.memory_each = megabyte * amount("mem_usage_per_cpu_mb");
    result_.fixed_cpus = {factor("avg_ncpus", amount("avg_ncpus"))};
    result_.speed_scale = positive("projected_flops_scale", 1);
  }

  xml::Element element_;
  SourceFile& file_;
  PlanClass result_;
  std::set<std::string_view> known_{"name"};
};

// The sample that ships with BOINC has "<x> 101 <x>" for "<x> 101 </x>", and projects copy it.
std::string close_reopened_tags(std::string_view text) {
  std::string repaired;
  std::string_view previous;
  for (auto start = text.find('<'); start != std::string_view::npos; start = text.find('<')) {
    const auto end = std::min(text.find_first_of("<>", start + 1), text.size() - 1);
    const std::size_t length = end - start + (text[end] == '>' || end == start ? 1 : 0);
    const std::string_view tag = text.substr(start, length);
    const bool reopened = tag == previous && tag.ends_with('>') && !contains(tag, "/") &&
                          !tag.starts_with("<!") && !trim(text.substr(0, start)).empty();
    repaired += text.substr(0, start);
    repaired += reopened ? fmt::format("</{}", tag.substr(1)) : std::string(tag);
    previous = reopened ? std::string_view{} : tag;
    text.remove_prefix(start + length);
  }
  return repaired += text;
}

void read_class(std::string_view content, int line, PlanClassFile& classes, Faults& faults) {
  Faults own;
  SourceFile file(file_name, own, line);
  const std::string text = close_reopened_tags(content);
  const xml::Document document(text, {.fold_case = true});
  const std::string name = document.top()["name"].text();
  std::optional<PlanClass> definition;
  ClassReader reader(document.top(), file);

  if (const auto& error = document.error()) {
    own.push_back(file.describe(*error, text));
  } else if (name.empty()) {
    file.fault({}, "<plan_class> needs a <name>");
  } else {
    definition = reader.read();
  }
  if (!own.empty()) {
    own.front().message += fmt::format(R"(; plan class "{}" is disabled)", name);
    own.resize(1);
    definition.reset();
  } else {
    for (const xml::Element& element : document.top().children()) {
      if (reader.known().contains(element.name())) continue;
      file.fault(element, fmt::format("unknown element <{}> is ignored", element.name()));
    }
    if (contains(name, "docker") && !document.top()["docker"]) {
      file.fault({}, fmt::format(R"(plan class "{}" lacks <docker/>, so it goes to hosts without )"
                                 "a container engine",
                                 name));
    }
  }
  if (!name.empty() && !classes.emplace(name, std::move(definition)).second) {
    file.fault({}, fmt::format(R"(plan class "{}" is defined again; the first one counts)", name));
  }
  faults.insert(faults.end(), own.begin(), own.end());
}

}  // namespace

PlanClassFile read_plan_classes(std::string_view text, Faults& faults) {
  static constexpr auto opaque = std::to_array<std::string_view>({"plan_class"});
  const xml::Document document(text, {.opaque = opaque, .fold_case = true});
  const SourceFile file(file_name, faults);
  const xml::Element root = document.top()["plan_classes"];
  if (const auto& error = document.error()) {
    faults.push_back(file.describe(*error, text));
  } else if (!root) {
    faults.push_back(file.describe({1, "there is no <plan_classes>"}, text));
  }

  PlanClassFile classes;
  for (const xml::Element& element : root.children("plan_class")) {
    // A class that lacks its closing tag runs on into the next one, which must not suffer for it.
    constexpr std::string_view opening = "<plan_class>";
    std::string_view rest = element.raw();
    for (int line = element.line(); true;) {
      const auto end = rest.find(opening);
      const std::string_view content = rest.substr(0, end);
      const bool in_comment = content.rfind("<!--") + 1 > content.rfind("-->") + 1;
      read_class(in_comment ? rest : content, line, classes, faults);
      if (end == std::string_view::npos || in_comment) break;
      faults.push_back({file_name, line, "<plan_class> is not closed"});
      line += static_cast<int>(std::ranges::count(content, '\n'));
      rest.remove_prefix(end + opening.size());
    }
  }
  return classes;
}

}  // namespace allot::config
