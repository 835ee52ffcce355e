// The manual page and shell completion, both made from the commands' own definitions.
#pragma once

#include <span>
#include <string>
#include <vector>

namespace allot::cli {

struct Usage {
  struct Parameter {
    std::vector<std::string> flags;  // None for a positional one.
    std::string value;               // What to call its value; empty if it takes none.
    std::string description;
    std::string usual;
    bool required = false;
  };

  std::vector<std::string> words;  // Such as "version", "add". None for the program itself.
  std::string description;
  std::vector<Parameter> parameters;
};

// Both take every command, each before its subcommands.
[[nodiscard]] std::string manual_page(std::span<const Usage> commands);

// What the last of the `typed` words could become. Nothing means a file's name.
[[nodiscard]] std::vector<std::string> completions(std::span<const Usage> commands,
                                                   std::span<const std::string> typed);

}  // namespace allot::cli
