#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "support/catch.h"
#include "support/live_project.h"

namespace allot::test {

using Names = std::vector<std::string>;

[[nodiscard]] inline Names sorted(Names names) {
  std::ranges::sort(names);
  return names;
}

// Each test runs as under CGI and as under FastCGI.
struct Serving : LiveProject {
  Serving() {
    if (GENERATE(false, true)) keep_scheduler();
  }

  fleet::Computer computer = new_computer();
};

// The <file_info> elements by which a request lists its sticky files.
[[nodiscard]] inline std::string holding(const Names& files) {
  std::string xml;
  for (const std::string& file : files) xml += "<file_info><name>" + file + "</name></file_info>\n";
  return xml;
}

// The text of each top-level element of that name.
[[nodiscard]] inline Names texts(const fleet::Reply& reply, const char* element) {
  Names found;
  for (const xml::Element& one : reply.all(element)) found.push_back(one.text());
  return found;
}

}  // namespace allot::test
