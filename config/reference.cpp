#include "config/reference.h"

#include <fmt/format.h>

#include "config/option_table.h"

namespace allot::config {
namespace {

// An option's type and default, as two cells of a row.
struct Cells {
  static std::string amount(std::string_view type, double value) {
    return value == 0 ? fmt::format("{} |", type) : fmt::format("{} | {:g}", type, value);
  }
  static double value_of(const Seconds* time) { return time->count(); }
  static double value_of(const Bytes* size) { return size->value; }

  std::string operator()(const bool* on) const { return *on ? "switch | on" : "switch |"; }
  std::string operator()(const int* value) const { return amount("integer", *value); }
  std::string operator()(const double* value) const { return amount("number", *value); }
  std::string operator()(const std::string* text) const {
    return text->empty() ? "text |" : fmt::format("text | `{}`", *text);
  }
  std::string operator()(const Names* /*names*/) const { return "text, repeats |"; }
  std::string operator()(const Ids* /*ids*/) const { return "id, repeats |"; }
  std::string operator()(const Patterns* /*patterns*/) const { return "regex, repeats |"; }
  std::string operator()(const Scaled& scaled) const {
    return amount("number",
                  std::visit([](const auto* target) { return value_of(target); }, scaled.target) /
                      scaled.unit);
  }
  std::string operator()(const ClientVersion& version) const {
    return amount("integer", *version.target);
  }
  std::string operator()(const PerProcessor& limit) const {
    return amount("integer", limit.target->tasks);
  }
  std::string operator()(const Unused& /*unused*/) const { return "no effect |"; }
};

}  // namespace

std::string option_reference() {
  std::string text =
      "# Options\n\n"
      "Every option of `config.xml`, as `allot options` prints them. A blank default is off, 0 or "
      "empty;\n"
      "for a limit, that is none. [Configuration](configuration.md) says how the file is read.\n";
  Options defaults;
  for (const Topic& topic : option_topics(defaults)) {
    text += fmt::format("\n## {}\n\n| Option | Type | Default | Meaning |\n|---|---|---|---|\n",
                        topic.title);
    for (const Option& option : topic.options) {
      text += fmt::format("| `{}` | {} | {} |\n", option.name, std::visit(Cells{}, option.target),
                          option.meaning);
    }
  }
  return text;
}

}  // namespace allot::config
