#include "model/pattern.h"

#include <algorithm>
#include <array>
#include <stdexcept>
#include <utility>

namespace allot {

Pattern::Pattern(std::string source) : source_(std::move(source)) {
  auto regex = std::make_unique<regex_t>();
  if (const int error = regcomp(regex.get(), source_.c_str(), REG_EXTENDED | REG_NOSUB)) {
    std::array<char, 128> message{};
    regerror(error, regex.get(), message.data(), message.size());
    throw std::invalid_argument(std::string("bad regular expression: ") + message.data());
  }
  compiled_.reset(regex.release(), [](regex_t* compiled) {
    regfree(compiled);
    delete compiled;
  });
}

bool Pattern::found_in(const std::string& text) const {
  return regexec(compiled_.get(), text.c_str(), 0, nullptr, 0) == 0;
}

bool any_found_in(std::span<const Pattern> patterns, const std::string& text) {
  return std::ranges::any_of(patterns,
                             [&](const Pattern& pattern) { return pattern.found_in(text); });
}

}  // namespace allot
