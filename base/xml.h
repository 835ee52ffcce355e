// BOINC's dialect of XML.
//
// Clients and admins write bare '&' and '<', bytes in no particular encoding, and elements whose
// content is arbitrary text. pugixml parses a copy in which all that is masked out, and values are
// then read from the original at the same offsets. So text comes back byte for byte, and line
// numbers are those of the file.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include <pugixml.hpp>

namespace allot::xml {

struct Dialect {
  std::span<const std::string_view> opaque;  // Elements whose content is never markup.
  bool fold_case = false;                    // Read <Name> as <name>.

  // Hears how many tags and attributes there can be, before they take memory. It may throw.
  std::function<void(std::size_t)> check_count;
};

// Real documents have fewer than ten levels. A deeper one than this is a syntax error.
inline constexpr int deepest_nesting = 64;

struct SyntaxError {
  int line = 1;
  std::string what;
};

class Document;

// A view into a Document. A missing element is a valid, empty Element, so look-ups can be chained.
class Element {
 public:
  Element() = default;
  Element(const Document* document, pugi::xml_node node) : document_(document), node_(node) {}

  explicit operator bool() const { return !node_.empty(); }
  [[nodiscard]] std::string_view name() const { return node_.name(); }
  [[nodiscard]] std::string_view attribute(const char* name) const;
  [[nodiscard]] int line() const;

  [[nodiscard]] Element operator[](const char* name) const;
  [[nodiscard]] std::vector<Element> children() const;
  [[nodiscard]] std::vector<Element> children(const char* name) const;

  // The exact bytes between the tags of an opaque element.
  [[nodiscard]] std::string_view raw() const;

  // The trimmed text. A numeric entity stands for one byte, as it does in BOINC.
  [[nodiscard]] std::string text() const;

  // Nothing for NaN, an infinity or anything that is not a number.
  [[nodiscard]] std::optional<double> number() const;

  // True for <x/> and for any number but zero.
  [[nodiscard]] bool flag() const;

 private:
  [[nodiscard]] std::string_view original(pugi::xml_node text) const;

  const Document* document_ = nullptr;
  pugi::xml_node node_;
};

// `source` must outlive the document. After a syntax error the elements before it can be read.
class Document {
 public:
  explicit Document(std::string_view source, const Dialect& dialect = {});
  Document(const Document&) = delete;
  Document& operator=(const Document&) = delete;

  [[nodiscard]] const std::optional<SyntaxError>& error() const { return error_; }

  // The parent of the top-level elements, of which there may be several.
  [[nodiscard]] Element top() const { return {this, tree_.root()}; }

 private:
  friend class Element;
  [[nodiscard]] int line_at(std::size_t offset) const;

  std::string_view source_;
  std::string masked_;
  pugi::xml_document tree_;
  std::optional<SyntaxError> error_;
};

// Makes `text` safe between tags, and keeps it on one line.
[[nodiscard]] std::string escape(std::string_view text);

}  // namespace allot::xml
