// Reading one value of a request. Whatever a host sends, these return something finite and bounded.
#pragma once

#include <algorithm>
#include <string>

#include "base/text.h"
#include "base/xml.h"
#include "model/hosts/request.h"
#include "wire/limits.h"

namespace allot::wire {

// `otherwise` stands in for a value that is missing, negative or not a number.
inline double amount(const xml::Element& element, double otherwise = 0, double most = 1e30) {
  const auto value = element.number();
  return value && *value >= 0 ? std::min(*value, most) : otherwise;
}

inline int integer(const xml::Element& element, int least = 0, int most = 2'147'483'647) {
  return static_cast<int>(std::clamp<double>(element.number().value_or(0), least, most));
}

// A decision may read it, so it is never cut.
inline std::string line(const xml::Element& element) {
  std::string text = element.text();
  limits::text_bytes.check(text.size());
  return valid_utf8(std::move(text));
}

// For a column of the stock tables.
inline std::string label(const xml::Element& element) {
  return std::string(head(element.text(), 254));
}

// For the texts that the client writes without escaping them.
inline std::string verbatim(const xml::Element& element) {
  return std::string(trim(element.raw()));
}

// Of a task or a file. It cannot be cut, because a reply may have to repeat it.
inline std::string name_in(const xml::Element& parent) {
  std::string name = verbatim(parent["name"]);
  limits::name_bytes.check(name.size());
  return name;
}

inline constexpr Demand largest_demand{.seconds = {28 * one_day.count()}, .instances = {65536}};

inline Demand demand(const xml::Element& seconds, const xml::Element& instances,
                     const xml::Element& busy, Seconds busy_otherwise = {}) {
  return {.seconds = {amount(seconds, 0, largest_demand.seconds.value)},
          .instances = {amount(instances, 0, largest_demand.instances.value)},
          .busy = Seconds{amount(busy, busy_otherwise.count(), 1e9)}};
}

}  // namespace allot::wire
