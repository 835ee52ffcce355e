#include "api/fields.h"

#include <algorithm>
#include <array>
#include <climits>
#include <cmath>

#include <fmt/format.h>

#include "base/spelling.h"
#include "base/text.h"

namespace allot::api {
namespace {

using project::Figures;

struct FigureField {
  std::string_view name;
  std::optional<double> Figures::* member;
  double least;
  double most;
  bool is_whole = false;
  FigureSet set = FigureSet::limits;
};

constexpr double seconds_of_a_year = 365 * 86400.0;

constexpr auto figure_fields = std::to_array<FigureField>({
    {"cpus", &Figures::cpus, 1, 4096, true},
    {"memory", &Figures::memory, 1, 1e18},
    {"disk", &Figures::disk, 1e4, 1e18},
    {"runtime", &Figures::runtime, 0.001, seconds_of_a_year},
    {"fpops", &Figures::estimate, 1, 1e30},
    {"fpops_bound", &Figures::bound, 1, 1e30},
    {"deadline", &Figures::delay_bound, 1, seconds_of_a_year},
    {"priority", &Figures::priority, INT_MIN, INT_MAX, true},
    {"quorum", &Figures::quorum, 1, 100, true, FigureSet::all},
    {"copies", &Figures::copies, 1, 100, true, FigureSet::all},
});

}  // namespace

Fields::Fields(const Json& object, std::string place, const std::vector<std::string_view>& known)
    : object_(object), place_(std::move(place)) {
  if (!object.is_object()) {
    throw project::SubmitError(
        project::SubmitError::Kind::invalid,
        (place_.empty() ? "the body" : place_.substr(0, place_.size() - 1)) + " must be an object");
  }
  for (const auto& field : object.items()) {
    if (std::ranges::count(known, field.key()) > 0) continue;
    const std::string_view name = head(field.key(), 100);
    throw fault(name, "is no field of this request" + suggestion(name, known));
  }
}

project::SubmitError Fields::fault(std::string_view name, std::string_view what) const {
  return {project::SubmitError::Kind::invalid, fmt::format("{}{} {}", place_, name, what)};
}

std::string Fields::place_of(std::string_view name, std::size_t index) const {
  return fmt::format("{}{}[{}].", place_, name, index);
}

const Json* Fields::find(std::string_view name) const {
  const auto found = object_.find(name);
  return found == object_.end() || found->is_null() ? nullptr : &*found;
}

bool Fields::flag(std::string_view name) const {
  const Json* value = find(name);
  if (value != nullptr && !value->is_boolean()) throw fault(name, "must be true or false");
  return value != nullptr && value->get<bool>();
}

std::string Fields::text_in(const Json& value, std::string_view name) const {
  const auto* text = value.get_ptr<const std::string*>();
  if (text == nullptr || text->find('\0') != std::string::npos)
    throw fault(name, "takes only text, without a NUL");
  return *text;
}

std::string Fields::text(std::string_view name) const {
  const Json* value = find(name);
  return value != nullptr ? text_in(*value, name) : "";
}

std::string Fields::required_text(std::string_view name) const {
  std::string value = text(name);
  if (value.empty()) throw fault(name, "is required");
  return value;
}

std::optional<double> Fields::number(std::string_view name, double least, double most) const {
  const Json* value = find(name);
  if (value == nullptr) return std::nullopt;
  if (!value->is_number() || value->get<double>() < least || value->get<double>() > most)
    throw fault(name, fmt::format("must be a number from {} to {}", least, most));
  return value->get<double>();
}

std::optional<double> Fields::whole(std::string_view name, double least, double most) const {
  const std::optional<double> value = number(name, least, most);
  if (value && std::floor(*value) != *value) throw fault(name, "must be a whole number");
  return value;
}

const Json::array_t& Fields::list(std::string_view name, std::size_t most) const {
  static const Json::array_t none;
  const Json* value = find(name);
  if (value == nullptr) return none;
  if (!value->is_array()) throw fault(name, "must be a list");
  if (value->size() > most) {
    throw project::SubmitError(
        project::SubmitError::Kind::too_large,
        fmt::format("{}{} can have {} items, not {}", place_, name, most, value->size()));
  }
  return value->get_ref<const Json::array_t&>();
}

std::vector<std::string> Fields::texts(std::string_view name, std::size_t most) const {
  std::vector<std::string> all;
  for (const Json& item : list(name, most)) all.push_back(text_in(item, name));
  return all;
}

void Fields::exclude(const std::vector<std::string_view>& names) const {
  std::string_view given;
  for (const std::string_view name : names) {
    if (!has(name)) continue;
    if (!given.empty()) throw fault(name, fmt::format("excludes {}", given));
    given = name;
  }
}

std::vector<std::string_view> with_figures(FigureSet set, std::vector<std::string_view> others) {
  for (const FigureField& field : figure_fields) {
    if (field.set <= set) others.push_back(field.name);
  }
  return others;
}

Figures read_figures(const Fields& fields) {
  fields.exclude({"runtime", "fpops"});
  Figures figures;
  for (const auto& [name, member, least, most, is_whole, set] : figure_fields)
    figures.*member = is_whole ? fields.whole(name, least, most) : fields.number(name, least, most);
  return figures;
}

void write_figures(const Figures& figures, Json& object) {
  for (const FigureField& field : figure_fields) {
    if (const auto value = figures.*field.member) object[std::string(field.name)] = *value;
  }
}

bool is_inner_path(std::string_view path) {
  constexpr std::size_t longest_path = 1024;
  const std::vector<std::string_view> names = split(path, "/");
  return path.size() <= longest_path && path.find('\0') == std::string_view::npos &&
         std::ssize(names) == std::ranges::count(path, '/') + 1 &&
         std::ranges::none_of(names, [](std::string_view name) {
           return name == "." || name == ".." || name.size() > NAME_MAX;
         });
}

}  // namespace allot::api
