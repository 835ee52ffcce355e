#include "config/feeder.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include <fmt/format.h>

#include "base/text.h"

namespace allot::config {
namespace {

constexpr std::string_view no_break_space = "\u00A0";  // As copied from a web page.

class CommandLine {
 public:
  CommandLine(const xml::Element& element, SourceFile& file)
      : element_(element),
        file_(file),
        text_(replace_all(element.raw(), no_break_space, " ")),
        words_(split(text_, " \t\r\n")) {}

  CommandLine(const CommandLine&) = delete;
  CommandLine& operator=(const CommandLine&) = delete;

  [[nodiscard]] bool is_feeder() const { return program() == "feeder" || by_submitter(); }

  Feeder read() {
    Feeder feeder{.sharing = by_submitter() ? Sharing::submitters : Sharing::none};
    while (next_ < words_.size() && !contains(words_[next_], ">")) read_flag(feeder);
    if (by_submitter() && feeder.submitters.empty())
      file_.fault(element_, "feeder_user needs --user");
    return feeder;
  }

 private:
  [[nodiscard]] std::string_view program() const {
    return words_.empty() ? "" : words_.front().substr(words_.front().rfind('/') + 1);
  }
  [[nodiscard]] bool by_submitter() const { return program() == "feeder_user"; }

  // The next word, as a list of whole numbers.
  std::vector<std::int64_t> numbers(std::string_view flag) {
    std::vector<std::int64_t> values;
    const auto parts = split(next_ < words_.size() ? words_[next_++] : "", ",");
    for (const std::string_view part : parts) {
      const double value = to_number(part).value_or(-1);
      if (value >= 0 && value < 1e15 && value == std::floor(value))
        values.push_back(static_cast<std::int64_t>(value));
    }
    if (values.empty() || values.size() < parts.size()) {
      file_.fault(element_, fmt::format("the feeder's --{} needs a whole number", flag));
    }
    return values;
  }

  void read_flag(Feeder& feeder) {
    static const std::map<std::string_view, SendOrder> orders{
        {"priority_order", SendOrder::priority},
        {"priority_order_create_time", SendOrder::priority},
        {"batch_accel", SendOrder::priority},
        {"priority_asc", SendOrder::lowest_priority},
        {"random_order", SendOrder::random},
        {"random_order_db", SendOrder::random}};
    const std::string_view word = words_[next_++];
    const std::string_view flag = word.substr(std::min(word.size(), word.find_first_not_of('-')));

    if (const auto order = orders.find(flag); order != orders.end()) {
      feeder.order = order->second;
    } else if (flag == "allapps" || flag == "by_batch") {
      feeder.sharing =
          std::max(feeder.sharing, flag == "allapps" ? Sharing::apps : Sharing::batches);
    } else if (flag == "appids") {
      for (const std::int64_t id : numbers(flag)) feeder.apps.insert(AppId{id});
    } else if (flag == "user") {
      for (const std::int64_t id : numbers(flag)) feeder.submitters.insert(UserId{id});
    } else if (flag == "purge_stale") {
      // In feeder_user it only empties a slot of the cache.
      for (const std::int64_t minutes : numbers(flag))
        feeder.stale_after = std::chrono::minutes{by_submitter() ? 0 : minutes};
    } else if (flag == "d" || flag == "debug_level" || flag == "sleep_interval") {
      numbers(flag);
    } else if (flag == "mod" || flag == "wmod") {
      // These keep feeders apart. Servers of ours can all see all jobs.
      numbers(flag);
      numbers(flag);
    } else {
      file_.fault(element_, fmt::format("the feeder has no flag {}", head(word, 40)));
    }
  }

  xml::Element element_;
  SourceFile& file_;
  std::string text_;
  std::vector<std::string_view> words_;
  std::size_t next_ = 1;
};

}  // namespace

Feeder read_feeder(const xml::Element& daemons, Faults& faults) {
  if (!contains(daemons.raw(), "feeder")) return {};
  SourceFile file("config.xml", faults, daemons.line());
  static constexpr auto commands = std::to_array<std::string_view>({"cmd"});
  const xml::Document document(daemons.raw(), {.opaque = commands, .fold_case = true});
  if (const auto& error = document.error()) faults.push_back(file.describe(*error, daemons.raw()));

  std::vector<xml::Element> enabled;
  std::vector<xml::Element> disabled;
  for (const xml::Element& daemon : document.top().children("daemon")) {
    if (!CommandLine(daemon["cmd"], file).is_feeder()) continue;
    const bool off = daemon["disabled"] && file.boolean(daemon["disabled"]).value_or(false);
    (off ? disabled : enabled).push_back(daemon["cmd"]);
  }

  std::optional<Feeder> all;
  for (const xml::Element& command : enabled.empty() ? disabled : enabled) {
    Feeder one = CommandLine(command, file).read();
    if (!all) all = one;
    if (one.order != all->order || one.sharing != all->sharing) {
      file.fault(command, "this feeder orders jobs otherwise than the first, which is followed");
    }
    if (one.apps.empty()) all->apps.clear();
    if (!all->apps.empty()) all->apps.merge(one.apps);
    all->submitters.merge(one.submitters);
    all->enabled = !enabled.empty();
  }
  return all.value_or(Feeder{});
}

}  // namespace allot::config
