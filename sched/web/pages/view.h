// What an admin's page has to work with, and what all of them share.
#pragma once

#include <array>
#include <chrono>

#include "diagnose/findings/findings.h"
#include "model/catalog.h"
#include "web/pages/page_frame.h"
#include "web/route.h"

namespace allot::web {

struct Range {
  int hours = 0;
  std::string_view name;
  std::chrono::minutes step;
  std::string_view step_name;
};

inline constexpr std::array ranges_shown{
    Range{3, "3 hours", std::chrono::minutes{5}, "5 minutes"},
    Range{24, "24 hours", std::chrono::minutes{30}, "half hour"},
    Range{168, "7 days", std::chrono::minutes{180}, "3 hours"}};

class View {
 public:
  View(const PageRequest& request, db::Connection& database);

  // Empty, or 0, if the query lacks it.
  [[nodiscard]] std::string text(std::string_view field) const;
  [[nodiscard]] std::int64_t id(std::string_view field) const;

  // This page's query with those fields changed. One that is set to nothing is left out.
  [[nodiscard]] std::string with(const http::Form& changes) const;

  // The page reloads itself unless its reader has paused that. In its template, a link that starts
  // with "?{{q}}" keeps the range of time.
  [[nodiscard]] http::Response page(const std::string& title, const std::string& file,
                                    Json values) const;

  db::Connection& connection;
  const config::Project& project;
  TimePoint now;
  Catalog catalog;
  const Range* range;

 private:
  const http::Form& form_;
};

[[nodiscard]] std::string count_text(std::int64_t count);

// For prose.html. What stands between backticks is a command.
[[nodiscard]] Json prose(std::string_view text);

[[nodiscard]] Json findings_card(const diagnose::Findings& findings);

// One part of a bar.
[[nodiscard]] Json meter_part(std::string_view colour, double part, double whole,
                              std::string_view name);

}  // namespace allot::web
