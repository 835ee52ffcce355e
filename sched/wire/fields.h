// Reading one value of a request. Whatever a host sends, these return something finite and bounded.
#pragma once

#include <algorithm>
#include <string>

#include "base/text.h"
#include "base/xml.h"
#include "model/request.h"

namespace allot::wire {

// `otherwise` stands in for a value that is missing, negative or not a number.
inline double amount(const xml::Element& element, double otherwise = 0, double most = 1e30) {
  const auto value = element.number();
  return value && *value >= 0 ? std::min(*value, most) : otherwise;
}

inline int integer(const xml::Element& element, int least = 0, int most = 2'147'483'647) {
  return static_cast<int>(std::clamp<double>(element.number().value_or(0), least, most));
}

// As the stock tables' columns will hold it, so that it compares equal when read back.
inline std::string line(const xml::Element& element) {
  return valid_utf8(std::string(head(element.text(), 254)));
}

// For the texts that the client writes without escaping them.
inline std::string verbatim(const xml::Element& element) {
  return std::string(trim(element.raw()));
}

inline Demand demand(const xml::Element& seconds, const xml::Element& instances,
                     const xml::Element& busy, Seconds busy_otherwise = {}) {
  return {.seconds = {amount(seconds, 0, 28 * one_day.count())},
          .instances = {amount(instances, 0, 65536)},
          .busy = Seconds{amount(busy, busy_otherwise.count(), 1e9)}};
}

// The first children of that name: no list from a host is taken whole.
inline std::vector<xml::Element> first(std::size_t most, const xml::Element& parent,
                                       const char* name) {
  std::vector<xml::Element> found = parent.children(name);
  found.resize(std::min(found.size(), most));
  return found;
}

}  // namespace allot::wire
