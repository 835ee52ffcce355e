#include "wire/preferences.h"

#include <array>
#include <utility>

#include "wire/fields.h"

namespace allot::wire {
namespace {

constexpr auto urls = std::to_array<std::string_view>({"source_project", "source_scheduler"});

xml::Element section_for(const xml::Document& document, const char* root_name,
                         std::string_view venue) {
  const xml::Element root = document.top()[root_name] ? document.top()[root_name] : document.top();
  for (const xml::Element& section : root.children("venue")) {
    if (!venue.empty() && section.attribute("name") == venue) return section;
  }
  return root;
}

// Project preferences count at any depth.
std::vector<xml::Element> leaves(const xml::Element& section) {
  std::vector<xml::Element> found;
  std::vector<xml::Element> pending = section.children();
  for (std::size_t i = 0; i < pending.size(); ++i) {
    const xml::Element element = pending[i];
    if (element.name() == "venue") continue;
    const auto children = element.children();
    if (children.empty()) found.push_back(element);
    pending.insert(pending.end(), children.begin(), children.end());
  }
  return found;
}

void read_processor_switch(const xml::Element& element, std::set<Processor>& unwanted) {
  using enum Processor;
  static constexpr std::array<std::pair<std::string_view, Processor>, 5> switches{
      {{"no_cpu", cpu},
       {"no_cuda", nvidia},
       {"no_ati", amd},
       {"no_intel_gpu", intel},
       {"no_apple_gpu", apple}}};
  if (!element.name().starts_with("no_") || !element.flag()) return;
  if (element.name() == "no_gpus") unwanted.insert({nvidia, amd, intel, apple, other});
  for (const auto& [name, processor] : switches) {
    if (element.name() == name) unwanted.insert(processor);
  }
}

}  // namespace

PreferencesDocument preferences_document(std::string xml) {
  const std::string_view rest = after(xml, "<mod_time>");
  const double modified = to_number(trim(rest.substr(0, rest.find('<')))).value_or(0);
  return {trim(xml).empty() ? std::string() : std::move(xml), modified};
}

bool is_one_element(const PreferencesDocument& preferences) {
  // A client looks for the closing tag as plain text, even in a comment.
  constexpr std::string_view closing = "</global_preferences";
  const xml::Document document(preferences.xml, {.opaque = urls});
  return !document.error() && document.top().children().size() == 1 &&
         !contains(after(preferences.xml, closing), closing) &&
         preferences.xml.find('\0') == std::string::npos;
}

ComputingPreferences read_computing_preferences(std::string_view xml, std::string_view venue) {
  const xml::Document document(xml, {.opaque = urls});
  const xml::Element section = section_for(document, "global_preferences", venue);
  const auto share = [&](const char* name, double otherwise) {
    return amount(section[name], otherwise * 100, 100) / 100;
  };
  const ComputingPreferences defaults;
  const double busy = share("ram_max_used_busy_pct", 0.5);
  const double idle = share("ram_max_used_idle_pct", defaults.memory_share);
  return {.disk_max_used = gigabyte * amount(section["disk_max_used_gb"]),
          .disk_max_share = share("disk_max_used_pct", defaults.disk_max_share),
          .disk_min_free =
              gigabyte * amount(section["disk_min_free_gb"], defaults.disk_min_free / gigabyte),
          .memory_share = busy > 0 && idle > 0 ? std::max(busy, idle) : 1,
          .cpu_share = share("max_ncpus_pct", 0),
          .buffer_min =
              one_day * amount(section["work_buf_min_days"], defaults.buffer_min / one_day, 365),
          .buffer_extra = one_day * amount(section["work_buf_additional_days"],
                                           defaults.buffer_extra / one_day, 365)};
}

ProjectPreferences read_project_preferences(std::string_view xml, std::string_view venue) {
  const xml::Document document(xml);
  ProjectPreferences result;
  for (const xml::Element& element : leaves(section_for(document, "project_preferences", venue))) {
    const std::string name(element.name());
    if (name == "app_id" && integer(element) > 0) result.apps.insert(AppId{integer(element)});
    if (name == "allow_non_preferred_apps") result.allow_other_apps = element.flag();
    if (name == "allow_beta_work") result.allow_beta = element.flag();
    if (name == "max_cpus") result.max_threads = integer(element);
    if (name == "max_jobs") result.max_jobs = integer(element);
    read_processor_switch(element, result.unwanted);
    result.values.emplace(name, valid_utf8(element.text()));
    if (const auto value = element.number()) result.numbers.emplace(name, *value);
  }
  return result;
}

}  // namespace allot::wire
