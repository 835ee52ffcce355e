#include "diagnose/findings/findings.h"

#include <algorithm>
#include <array>
#include <tuple>

#include <fmt/format.h>

#include "model/units.h"

namespace allot::diagnose {
namespace {

constexpr auto kind_names = std::to_array<std::string_view>({
#define FINDING(name, cure) #name,
#include "diagnose/findings/kinds.def"
#undef FINDING
});

constexpr auto usual_cures = std::to_array<std::string_view>({
#define FINDING(name, cure) cure,
#include "diagnose/findings/kinds.def"
#undef FINDING
});

}  // namespace

std::string_view Finding::name() const { return kind_names.at(number(kind)); }

std::string_view Finding::cure() const {
  return own_cure.empty() ? usual_cures.at(number(kind)) : own_cure;
}

std::string Finding::place() const { return line > 0 ? fmt::format("{}:{}", file, line) : file; }

std::span<const std::string_view> finding_names() { return kind_names; }

void put_in_order(Findings& findings) {
  std::ranges::stable_sort(findings, {}, [](const Finding& finding) {
    return std::tuple(!finding.is_error(), finding.kind, finding.file, finding.line);
  });
}

bool has_outage(const Findings& findings) {
  return std::ranges::count(findings, Severity::outage, &Finding::severity) > 0;
}

bool lacks_its_database(const Findings& findings) {
  return std::ranges::any_of(findings, [](const Finding& finding) {
    return finding.severity == Severity::outage && finding.kind >= Kind::database_unreachable;
  });
}

nlohmann::json pack(const Findings& findings) {
  auto packed = nlohmann::json::array();
  for (const Finding& it : findings)
    packed.push_back({it.name(), it.file, it.line, it.message, it.severity, it.own_cure, it.page});
  return packed;
}

Findings unpack_findings(const nlohmann::json& packed) {
  Findings findings;
  for (const nlohmann::json& it : packed) {
    const auto* name = std::ranges::find(kind_names, it.at(0).get<std::string>());
    if (name == kind_names.end()) continue;
    findings.push_back({static_cast<Kind>(name - kind_names.begin()), it.at(1), it.at(2), it.at(3),
                        it.at(4), it.at(5), it.at(6)});
  }
  return findings;
}

}  // namespace allot::diagnose
