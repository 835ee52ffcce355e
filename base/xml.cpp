#include "base/xml.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include "base/text.h"

namespace allot::xml {
namespace {

constexpr auto npos = std::string_view::npos;
constexpr std::string_view cdata_open = "<![CDATA[";
constexpr std::string_view cdata_close = "]]>";

bool starts_name(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }

bool continues_name(char c) {
  return starts_name(c) || (c >= '0' && c <= '9') || c == '-' || c == '.' || c == ':';
}

// Overwrites, in place, every byte that an XML parser would mistake for markup.
class Masker {
 public:
  Masker(std::string& text, const Dialect& dialect) : text_(text), dialect_(dialect) {}

  void run() {
    for (auto at = text_.find('\0'); at != npos; at = text_.find('\0', at)) text_[at] = ' ';
    for (auto at = text_.find('<'); at != npos; at = text_.find('<', at)) at = step(at);
  }

 private:
  // Deals with the '<' at `at` and returns where to go on.
  std::size_t step(std::size_t at) {
    const std::string_view rest = std::string_view(text_).substr(at);
    if (rest.starts_with("<!--")) return text_.find("-->", at);
    if (rest.starts_with(cdata_open)) return text_.find(cdata_close, at);
    if (rest.starts_with("<?") || rest.starts_with("<!")) return at + 1;

    const bool closing = rest.starts_with("</");
    const std::size_t start = at + (closing ? 2 : 1);
    if (!starts_name(text_[start])) {
      text_[at] = '_';
      return at + 1;
    }
    std::size_t end = start;
    while (continues_name(text_[end])) ++end;
    const std::string_view name = std::string_view(text_).substr(start, end - start);
    if (dialect_.fold_case) std::ranges::copy(lower(name), &text_[start]);

    const bool opaque = !closing && text_[end] == '>' &&
                        std::ranges::find(dialect_.opaque, name) != dialect_.opaque.end();
    return opaque ? mask_content(name, end + 1) : end;
  }

  std::size_t mask_content(std::string_view name, std::size_t start) {
    const std::size_t end = content_end(name, start);
    if (end == npos) return npos;  // The parser will report the element as unclosed.
    std::fill(&text_[start], &text_[end], '_');
    return end;
  }

  // A program's output may itself hold these tags. The client wraps it in CDATA and gives each of
  // its own tags a line, so the true closing tag starts the line after "]]>", and comes before the
  // next such element.
  [[nodiscard]] std::size_t content_end(std::string_view name, std::size_t start) const {
    const std::string_view text = text_;
    const std::size_t first = find_closing(name, start);
    if (first == npos || text[start] != '\n' ||
        !contains(text.substr(start, first - start), cdata_open)) {
      return first;
    }
    const std::string opening = '<' + std::string(name) + ">\n";
    for (std::size_t from = start, end = first; end != npos; end = find_closing(name, from)) {
      const std::string_view piece = text.substr(from, end - from);
      if (end != first && contains(piece, opening)) break;
      if (piece.ends_with("]]>\n")) return end;
      from = end + 1;
    }
    return first;
  }

  [[nodiscard]] std::size_t find_closing(std::string_view name, std::size_t from) const {
    for (auto at = text_.find("</", from); at != npos; at = text_.find("</", at + 2)) {
      const std::string_view found = std::string_view(text_).substr(at + 2, name.size());
      const bool same = dialect_.fold_case ? lower(found) == name : found == name;
      if (same && text_[at + 2 + name.size()] == '>') return at;
    }
    return npos;
  }

  std::string& text_;
  const Dialect& dialect_;
};

// `entity` is what stands between '&' and ';'.
std::optional<char> decode_entity(std::string_view entity) {
  static constexpr std::array<std::pair<std::string_view, char>, 5> named{
      {{"amp", '&'}, {"lt", '<'}, {"gt", '>'}, {"quot", '"'}, {"apos", '\''}}};
  for (const auto& [name, character] : named) {
    if (entity == name) return character;
  }
  if (!entity.starts_with('#')) return std::nullopt;
  const bool hex = entity.starts_with("#x");
  entity.remove_prefix(hex ? 2 : 1);
  unsigned char byte = 0;
  const auto [stop, error] = std::from_chars(entity.begin(), entity.end(), byte, hex ? 16 : 10);
  if (error != std::errc{} || stop != entity.end()) return std::nullopt;
  return static_cast<char>(byte);
}

void append_decoded(std::string& out, std::string_view text) {
  constexpr std::size_t longest_entity = 6;
  for (auto at = text.find('&'); at != npos; at = text.find('&')) {
    out += text.substr(0, at);
    text.remove_prefix(at + 1);
    const auto end = text.substr(0, longest_entity).find(';');
    const auto decoded = end == npos ? std::nullopt : decode_entity(text.substr(0, end));
    out += decoded.value_or('&');
    if (decoded) text.remove_prefix(end + 1);
  }
  out += text;
}

// Empty if there is none.
pugi::xml_node first_too_deep(pugi::xml_node root) {
  struct Walker : pugi::xml_tree_walker {
    bool for_each(pugi::xml_node& node) override {
      if (depth() >= deepest_nesting && node.type() == pugi::node_element) found = node;
      return found.empty();
    }
    pugi::xml_node found;
  } walker;
  root.traverse(walker);
  return walker.found;
}

}  // namespace

Document::Document(std::string_view source, const Dialect& dialect)
    : source_(source), masked_(source) {
  Masker(masked_, dialect).run();
  if (dialect.check_count) {
    dialect.check_count(static_cast<std::size_t>(std::ranges::count(masked_, '<') +
                                                 std::ranges::count(masked_, '=')));
  }
  masked_ += '\n';  // Parsing in place spends the last byte on a terminator.
  const auto result =
      tree_.load_buffer_inplace(masked_.data(), masked_.size(),
                                pugi::parse_cdata | pugi::parse_fragment, pugi::encoding_utf8);
  if (const pugi::xml_node deep = first_too_deep(tree_.root())) {
    error_ = {Element(this, deep).line(),
              "elements are nested more than " + std::to_string(deepest_nesting) + " deep"};
  } else if (!result) {
    error_ = {line_at(static_cast<std::size_t>(result.offset)), lower(result.description())};
  }
}

int Document::line_at(std::size_t offset) const {
  return 1 + static_cast<int>(std::ranges::count(source_.substr(0, offset), '\n'));
}

std::string_view Element::attribute(const char* name) const {
  return node_.attribute(name).value();
}

int Element::line() const {
  return node_.empty() ? 1 : document_->line_at(static_cast<std::size_t>(node_.offset_debug()));
}

Element Element::operator[](const char* name) const { return {document_, node_.child(name)}; }

std::vector<Element> Element::children() const {
  std::vector<Element> found;
  for (const pugi::xml_node node : node_.children()) {
    if (node.type() == pugi::node_element) found.emplace_back(document_, node);
  }
  return found;
}

std::vector<Element> Element::children(const char* name) const {
  std::vector<Element> found;
  for (const pugi::xml_node node : node_.children(name)) found.emplace_back(document_, node);
  return found;
}

std::string_view Element::original(pugi::xml_node text) const {
  const std::string_view masked = text.value();
  if (masked.empty()) return {};
  return document_->source_.substr(static_cast<std::size_t>(text.offset_debug()), masked.size());
}

std::string_view Element::raw() const { return original(node_.first_child()); }

std::string Element::text() const {
  std::string out;
  for (const pugi::xml_node node : node_.children()) {
    if (node.type() == pugi::node_cdata) out += original(node);
    if (node.type() == pugi::node_pcdata) append_decoded(out, original(node));
  }
  std::erase(out, '\0');
  return std::string(trim(out));
}

std::optional<double> Element::number() const { return to_number(text()); }

bool Element::flag() const {
  return !node_.empty() && (text().empty() || number().value_or(0) != 0);
}

std::string escape(std::string_view text) {
  std::string out;
  out.reserve(text.size());
  for (const char c : text) {
    switch (c) {
      case '&':
        out += "&amp;";
        break;
      case '<':
        out += "&lt;";
        break;
      case '>':
        out += "&gt;";
        break;
      default:
        out += static_cast<unsigned char>(c) < ' ' ? ' ' : c;
    }
  }
  return out;
}

}  // namespace allot::xml
