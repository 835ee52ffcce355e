// libFuzzer's entry points. ALLOT_FUZZ_TARGET names the target, and its seeds are added to the
// folder ALLOT_FUZZ_CORPUS.
#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <tuple>

#include <fmt/format.h>
#include <regex.h>

#include "base/files.h"
#include "fuzz/targets.h"

namespace {

bool fuzzing = false;

const allot::fuzz::Target& chosen() {
  static const allot::fuzz::Target& target = []() -> const allot::fuzz::Target& {
    const char* name = std::getenv("ALLOT_FUZZ_TARGET");
    for (const allot::fuzz::Target* one : allot::fuzz::all_targets) {
      if (name != nullptr && one->name == name) return *one;
    }
    fmt::print(stderr, "ALLOT_FUZZ_TARGET names no target\n");
    std::exit(EXIT_FAILURE);
  }();
  return target;
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier): libFuzzer and the linker choose these names.
extern "C" {

int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  std::ignore = allot::fuzz::scratch_project();
  fuzzing = true;
  const char* corpus = std::getenv("ALLOT_FUZZ_CORPUS");
  if (corpus == nullptr) return 0;
  int count = 0;
  for (const std::string& seed : chosen().seeds())
    allot::write_file(allot::fs::path(corpus) / fmt::format("seed{}", ++count), seed);
  return 0;
}

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  chosen().run({reinterpret_cast<const char*>(data), size});
  return 0;
}

std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t most);

// A change of a byte seldom turns one good number into another.
std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t most,
                                    unsigned seed) {
  std::mt19937 random(seed);
  if (random() % 3 != 0) return LLVMFuzzerMutate(data, size, most);
  char* text = reinterpret_cast<char*>(data);
  return allot::fuzz::with_odd_number({text, size}, random).copy(text, most);
}

int __real_regcomp(regex_t* compiled, const char* pattern, int flags);

// The C library's time is exponential in nested repeats and back-references. That is not our code,
// and only an admin can write a pattern.
int __wrap_regcomp(regex_t* compiled, const char* pattern, int flags) {
  const std::string_view text = pattern;
  const auto is_costly = [](char c) { return c == '*' || c == '+' || c == '?'; };
  const bool tame = text.size() < 64 && text.find_first_of("{\\") == std::string_view::npos &&
                    std::ranges::count_if(text, is_costly) <= 3;
  return tame || !fuzzing ? __real_regcomp(compiled, pattern, flags) : static_cast<int>(REG_ESPACE);
}
}
// NOLINTEND(bugprone-reserved-identifier)
