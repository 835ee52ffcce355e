#include "web/pages/view.h"

#include <charconv>

#include "base/clock.h"
#include "base/format.h"
#include "base/text.h"
#include "project/catalog.h"

namespace allot::web {
namespace {

constexpr const Range* usual_range = &ranges_shown[1];

}  // namespace

View::View(const PageRequest& request, db::Connection& database)
    : connection(database),
      project(request.project),
      now(current_time()),
      catalog(project::read_catalog(database, request.project)),
      range(usual_range),
      form_(request.form) {
  for (const Range& one : ranges_shown) {
    if (one.hours == id("hours")) range = &one;
  }
}

std::string View::text(std::string_view field) const {
  const auto found = form_.find(field);
  return found == form_.end() ? "" : found->second;
}

std::int64_t View::id(std::string_view field) const {
  const std::string digits = text(field);
  std::int64_t value = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), value);
  return value;
}

std::string View::with(const http::Form& changes) const {
  http::Form form = form_;
  for (const auto& [field, value] : changes) {
    form[field] = value;
    if (value.empty()) form.erase(field);
  }
  return '?' + http::encode_form(form);
}

http::Response View::page(const std::string& title, const std::string& file, Json values) const {
  const bool is_still = form_.contains("still");
  values.update({{"q", range == usual_range ? "" : fmt::format("hours={}&", range->hours)},
                 {"hours", range->hours},
                 {"still", is_still},
                 {"toggle", with({{"still", is_still ? "" : "1"}})},
                 {"now", utc_time(now)},
                 {"release", ALLOT_VERSION}});
  return html_page(title, file, values, is_still ? 0 : seconds_between_loads);
}

std::string count_text(std::int64_t count) { return short_count(static_cast<double>(count)); }

Json prose(std::string_view text) {
  Json pieces = Json::array();
  for (bool is_code = false; !text.empty(); is_code = !is_code) {
    pieces.push_back({{is_code ? "code" : "words", text.substr(0, text.find('`'))}});
    text = after(text, "`");
  }
  return pieces;
}

Json findings_card(const diagnose::Findings& findings) {
  Json list = Json::array();
  for (const diagnose::Finding& it : findings) {
    list.push_back({{"name", it.name()},
                    {"colour", it.is_error() ? "red" : "amber"},
                    {"severity", it.severity_name()},
                    {"place", it.place()},
                    {"message", it.message},
                    {"prose", prose(it.cure())},
                    {"page", it.page}});
  }
  return list;
}

Json meter_part(std::string_view colour, double part, double whole, std::string_view name) {
  return {{"colour", colour},
          {"width", fmt::format("{:.1f}", 100 * part / std::max(1.0, whole))},
          {"name", name},
          {"share", percentage(part, whole)}};
}

}  // namespace allot::web
