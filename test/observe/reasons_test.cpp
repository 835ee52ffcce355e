#include "base/files.h"
#include "base/text.h"
#include "observe/messages/wording.h"
#include "support/catch.h"

namespace allot::test {
namespace {

TEST_CASE("every reason can be worded, and the manual defines them in their order", "[logs]") {
  const std::string manual =
      read_file(fs::path(ALLOT_SOURCE_DIR) / "docs/reference/refusal-reasons.md");
  const Requirement requirement = needs::Luck{0.5};
  std::string_view rest = manual;
  for (int index = 0; index <= number(Reason::no_jobs); ++index) {
    const auto reason = static_cast<Reason>(index);
    INFO(observe::name_of(reason));
    const std::string clause = observe::describe({reason, 2, 1, &requirement, "lab"});
    CHECK((clause.size() > 10 && !contains(clause, "{")));
    rest = after(rest, "\n| `" + std::string(observe::name_of(reason)) + "` |");
    REQUIRE_FALSE(rest.empty());
  }
}

}  // namespace
}  // namespace allot::test
