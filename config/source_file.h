// Reading the values of a file that an admin wrote, and saying where it is wrong.
#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "base/xml.h"

namespace allot::config {

struct Fault {
  std::string file;
  int line = 0;
  std::string message;

  // "config.xml:12: message"
  [[nodiscard]] std::string text() const;
};

using Faults = std::vector<Fault>;

// A fault that leaves nothing to work with.
class Unusable : public std::runtime_error {
 public:
  explicit Unusable(const Fault& fault) : std::runtime_error(fault.text()), fault_(fault) {}

  [[nodiscard]] const Fault& fault() const { return fault_; }

 private:
  Fault fault_;
};

// Each reader returns nothing, and records a fault, if the element's text is not of its type.
class SourceFile {
 public:
  // `first_line` is where the elements' document starts, if it is a part of the file.
  SourceFile(std::string name, Faults& faults, int first_line = 1)
      : name_(std::move(name)), faults_(faults), first_line_(first_line) {}

  [[nodiscard]] std::optional<bool> boolean(const xml::Element& element);
  [[nodiscard]] std::optional<int> integer(const xml::Element& element);
  [[nodiscard]] std::optional<double> real(const xml::Element& element);
  [[nodiscard]] std::optional<int> count(const xml::Element& element);      // Not negative.
  [[nodiscard]] std::optional<double> amount(const xml::Element& element);  // Not negative.

  void fault(const xml::Element& element, std::string_view message);
  [[nodiscard]] std::size_t fault_count() const { return faults_.size(); }
  [[nodiscard]] Fault describe(const xml::SyntaxError& error, std::string_view source) const;

 private:
  std::nullopt_t wrong_type(const xml::Element& element, std::string_view expected);

  std::string name_;
  Faults& faults_;
  int first_line_;
};

}  // namespace allot::config
