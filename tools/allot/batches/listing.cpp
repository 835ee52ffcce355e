// `allot jobs` and `allot logs`.
#include <array>
#include <csignal>

#include "base/format.h"
#include "batches/commands.h"
#include "batches/overview.h"

namespace allot::batches {
namespace {

// Empty unless some time has passed.
std::string run_time_of(const Json& run) {
  const Json& seconds = run.at("run_seconds");
  return seconds.is_null() || seconds <= 0 ? "" : short_time(Seconds{seconds.get<double>()});
}

// The columns are as wide as the first jobs need, so that no line has to wait for the last job.
class JobLines {
 public:
  explicit JobLines(const Json& first) {
    for (const Json& job : first) {
      name_width_ = std::max(name_width_, shown(job, "name").size() + 1);
      input_width_ = std::max(input_width_, head(shown(job, "input"), longest_input).size());
    }
    write({"job", "input", "state", "attempts", "host", "version", "time", "reason"});
  }

  void add(const Json& job) const {
    const std::string input = shown(job, "input");
    write(
        {shown(job, "name"),
         input.size() > longest_input ? std::string(head(input, longest_input - 3)) + "..." : input,
         shown(job, "state"), std::to_string(count_in(job, "attempt_count")),
         job.at("host").is_null() ? "" : std::to_string(count_in(job, "host")),
         shown(job, "version"), run_time_of(job), shown(job, "reason")});
  }

 private:
  static constexpr std::size_t longest_input = 40;

  void write(const std::array<std::string, 8>& cells) const {
    const std::string line = fmt::format("{:<{}} {:<{}}  {:<9} {:>8} {:>6} {:>7} {:>8}  {}",
                                         cells[0], name_width_, cells[1], input_width_, cells[2],
                                         cells[3], cells[4], cells[5], cells[6], cells[7]);
    fmt::print("{}\n", line.substr(0, line.find_last_not_of(' ') + 1));
  }

  std::size_t name_width_ = 4;
  std::size_t input_width_ = 5;
};

std::string heading_of(const Json& attempt) {
  const auto time = [&](const char* name) {
    return utc_time(TimePoint{std::chrono::seconds{count_in(attempt, name)}});
  };
  const std::string state = shown(attempt, "state");
  std::string text =
      fmt::format("==> {} on host {}, version {}, sent {}: {}", shown(attempt, "name"),
                  count_in(attempt, "host"), shown(attempt, "version"), time("sent"),
                  replace_all(state, "_", " "));
  if (const std::string run = run_time_of(attempt); !run.empty()) text += " after " + run;
  if (state == "running" || state == "suspended") text += ", due " + time("deadline");
  return text + (attempt.at("before_retry") == true ? " (before a retry)" : "");
}

}  // namespace

void list_jobs(const Context& context, const std::string& batch, const std::string& state) {
  const auto service = open_service(context);
  std::optional<JobLines> lines;
  std::size_t count = 0;
  service->each_page(batch, {{"state", state}}, [&](const Json& jobs) {
    // For `allot jobs | head`. The libraries for the database and for HTTP ignore it.
    const auto earlier = std::signal(SIGPIPE, SIG_DFL);
    for (const Json& job : jobs) {
      if (context.json) {
        fmt::print("{}\n  {}", count == 0 ? "{\"jobs\": [" : ",",
                   job.dump(-1, ' ', false, Json::error_handler_t::replace));
      } else {
        (lines ? *lines : lines.emplace(jobs)).add(job);
      }
      ++count;
    }
    std::fflush(stdout);
    std::signal(SIGPIPE, earlier);
  });
  if (context.json) {
    fmt::print("{}\n]}}\n", count == 0 ? "{\"jobs\": [" : "");
  } else if (count == 0) {
    fmt::print(stderr, "The batch has no {}jobs.\n", state.empty() ? "" : state + ' ');
  }
}

void show_logs(const Context& context, const std::string& job) {
  const Json json = open_service(context)->ask({Operation::job, {job}});
  std::string text = json.at("purged") == true
                         ? "The job has been purged, and what its tasks printed is gone.\n"
                         : "";
  for (const Json& attempt : json.at("attempts")) {
    const std::string messages = attempt.at("stderr");
    text += fmt::format("{}\n{}{}\n", heading_of(attempt), messages,
                        messages.empty() || messages.ends_with('\n') ? "" : "\n");
  }
  const std::string input = shown(json, "input");
  const std::string reason = shown(json, "reason");
  cli::print(context, json,
             fmt::format("{}{}{}: {}{}{}", text, shown(json, "name"),
                         input.empty() ? "" : fmt::format(" ({})", input), shown(json, "state"),
                         reason.empty() ? "" : "; ", reason));
}

}  // namespace allot::batches
