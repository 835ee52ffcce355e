// What is wrong with a project. `allot check`, `allot status`, the status page, /health and the
// metrics all show the same findings. docs/reference/findings.md lists them.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <nlohmann/json.hpp>

namespace allot::diagnose {

enum class Kind : std::uint8_t {
#define FINDING(name, cure) name,
#include "diagnose/findings/kinds.def"
#undef FINDING
};

enum class Severity : std::uint8_t {
  outage,   // An error with which the server cannot serve at all.
  error,    // It stops some work.
  warning,  // It may be what the admin means, or pass by itself.
};

struct Finding {
  Kind kind{};
  std::string file;     // Or "database", "jobs" or "hosts".
  int line = 0;         // 0 for the whole file.
  std::string message;  // The evidence.
  Severity severity = Severity::error;
  std::string own_cure;
  std::string page;  // The query of the status page that tells more, such as "batch=3".

  [[nodiscard]] std::string_view name() const;
  [[nodiscard]] std::string_view cure() const;
  [[nodiscard]] bool is_error() const { return severity != Severity::warning; }
  [[nodiscard]] std::string_view severity_name() const { return is_error() ? "error" : "warning"; }

  // "config.xml:12"
  [[nodiscard]] std::string place() const;
};

using Findings = std::vector<Finding>;

// In the order of the kinds.
[[nodiscard]] std::span<const std::string_view> finding_names();

// Errors come first. Within a severity, a cause stands before what it leads to.
void put_in_order(Findings& findings);

[[nodiscard]] bool has_outage(const Findings& findings);
[[nodiscard]] bool lacks_its_database(const Findings& findings);

// As they are stored. The second passes over what a later release has found.
[[nodiscard]] nlohmann::json pack(const Findings& findings);
[[nodiscard]] Findings unpack_findings(const nlohmann::json& packed);

}  // namespace allot::diagnose
