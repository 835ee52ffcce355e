#include "project/batches/causes.h"

#include <algorithm>
#include <charconv>
#include <ranges>

#include <fmt/format.h>

#include "base/text.h"
#include "base/xml.h"
#include "wrapping/failure.h"

namespace allot::project {
namespace {

constexpr std::size_t most_that_a_client_sends = std::size_t{63} * 1024;

// The client writes each byte that is not ASCII as "&#200;", and escapes nothing else.
std::string with_own_bytes(std::string_view text) {
  std::string bytes;
  for (auto at = text.find("&#"); at != std::string_view::npos; at = text.find("&#")) {
    bytes += text.substr(0, at);
    text.remove_prefix(at);
    const std::string_view digits = text.substr(2, 3);
    unsigned char byte = 0;
    std::from_chars(digits.begin(), digits.end(), byte);
    const bool is_escape = byte >= 128 && text.substr(5).starts_with(';');
    bytes += is_escape ? static_cast<char>(byte) : '&';
    text.remove_prefix(is_escape ? 6 : 1);
  }
  return bytes += text;
}

// Line ends and tabs stay.
std::string fit_for_terminal(std::string_view text) {
  const std::string lines = valid_utf8(replace_all(replace_all(text, "\r\n", "\n"), "\r", "\n"));
  std::string safe;
  for (std::size_t at = 0; at < lines.size();) {
    const std::size_t end = std::min(lines.find_first_of("\n\t", at), lines.size());
    safe += printable(lines.substr(at, end - at)) + lines.substr(end, 1);
    at = end + 1;
  }
  return safe;
}

std::string_view last_line_of(std::string_view text) {
  text = trim(text);
  return trim(text.substr(text.rfind('\n') + 1));
}

// Of the program's standard error, or else of its standard output.
std::string last_words(std::string_view messages) {
  if (wrapping::failure_in(messages)) {
    messages = trim(messages);
    messages.remove_suffix(last_line_of(messages).size());
  }
  const std::size_t heading = messages.rfind(wrapping::output_heading);
  std::string_view line = last_line_of(messages.substr(0, heading));
  if (line.empty()) line = last_line_of(after(messages, wrapping::output_heading));
  return printable(std::string(head(line, 200)));
}

std::string_view inside(std::string_view text, std::string_view name) {
  const std::string_view rest = after(text, fmt::format("<{}>", name));
  return trim(rest.substr(0, rest.find(fmt::format("</{}>", name))));
}

std::string output_called(std::string_view file, const db::Attempt& attempt) {
  const xml::Document document(attempt.outputs);
  for (const xml::Element& reference : document.top()["result"].children("file_ref")) {
    if (reference["file_name"].text() == file) return reference["open_name"].text();
  }
  return std::string(file);
}

// The client ends a task whose program has succeeded, but not with the outputs that it should have.
std::string fault_of_an_output(const db::Attempt& attempt) {
  const std::string_view error = inside(attempt.report, "file_xfer_error");
  if (error.empty()) return "the client reported an error";
  const std::string name = output_called(inside(error, "file_name"), attempt);
  const std::string_view code = inside(error, "error_code");
  if (code.starts_with("-131")) return fmt::format("the output {} is larger than its limit", name);
  if (code.starts_with("-161") || code.starts_with("-163") || code.starts_with("-240"))
    return "the program left no output " + name;
  return fmt::format("the output {} could not be uploaded: {}", name, code);
}

std::string fault_seen_by_client(const db::Attempt& attempt) {
  switch (attempt.exit_status) {
    case 0:
    case exit_status::upload_failed:
      return fault_of_an_output(attempt);
    case exit_status::download_failed:
      return "the client could not download its files";
    case exit_status::disk_limit:
      return "it used more disk space than --disk allows";
    case exit_status::time_limit:
      return "it ran past its time limit, which follows from --runtime or --fpops-bound";
    case exit_status::memory_limit:
      return "it used more memory than the client allows";
    case exit_status::unstarted_and_late:
      return "the client had not started it by its deadline";
    case exit_status::aborted_by_project:
      return "the project withdrew it";
    case exit_status::aborted_by_user:
      return "the volunteer aborted it";
    default:
      return attempt.exit_status > 0
                 ? fmt::format("the program exited with status {}", attempt.exit_status)
                 : fmt::format("it ended with status {}: {}", attempt.exit_status,
                               head(inside(attempt.report, "message"), 200));
  }
}

bool is_aborted(const db::Attempt& attempt) {
  return !is_program_failure(attempt.outcome, attempt.validation) && attempt.exit_status > 0 &&
         !exit_status::tells_of_the_run(attempt.exit_status);
}

bool is_about_its_exit(const db::Attempt& attempt,
                       const std::optional<wrapping::Failure>& failure) {
  if (failure)
    return failure->status > 0 && failure->status != exit_status::disk_limit &&
           failure->status != exit_status::time_limit;
  const int status = attempt.exit_status;
  return status > 0 && (status < exit_status::disk_limit || status > exit_status::aborted_by_user);
}

std::string cause_of_error(const db::Attempt& attempt) {
  const std::string messages = standard_error_of(attempt);
  const auto failure = wrapping::failure_in(messages);
  const std::string cause = printable(
      fit_for_terminal(failure ? head(failure->cause, 500) : fault_seen_by_client(attempt)));
  // What a program has printed before it succeeded or was stopped is seldom the cause.
  const std::string words = is_about_its_exit(attempt, failure) ? last_words(messages) : "";
  return words.empty() ? cause : fmt::format("{}: {}", cause, words);
}

std::string commonest_cause(const db::JobRecord& job) {
  const db::Attempt* chosen = telling_attempt(job);
  return chosen != nullptr ? cause_of(*chosen) : "";
}

std::string reason_while_unfinished(const db::JobRecord& job, bool is_paused) {
  if (!job.postponed.empty()) return "postponed: " + printable(job.postponed);
  if (job.has_canonical_result) return "waiting for the assimilator";
  if (job.needs_validation) return "waiting for the validator";
  const std::string cause = commonest_cause(job);
  std::string again = cause.empty() ? "" : "an attempt was in vain: " + cause;
  if (job.is_suspended())
    return "a job of higher priority has its CPUs, and it goes on when that ends";
  if (job.has_backup()) return "late on its host, so it has a backup copy";
  if (job.is_running()) return again;
  const char* need = job.unsent > 0 ? "waiting for a host" : "waiting for the transitioner";
  return fmt::format("{}{}{}", is_paused ? "its batch is paused" : need, again.empty() ? "" : "; ",
                     again);
}

}  // namespace

const db::Attempt* telling_attempt(const db::JobRecord& job) {
  const db::Attempt* chosen = nullptr;
  std::ptrdiff_t most = 0;
  for (const db::Attempt& attempt : job.attempts) {
    if (attempt.earlier || cause_of(attempt).empty()) continue;
    const auto alike = std::ranges::count_if(job.attempts, [&](const db::Attempt& other) {
      return !other.earlier && other.outcome == attempt.outcome &&
             other.exit_status == attempt.exit_status;
    });
    if (alike >= most) chosen = &attempt;
    most = std::max(most, alike);
  }
  return chosen;
}

std::string_view state_name(const db::JobRecord& job) {
  switch (job.status) {
    case JobStatus::unfinished:
      if (job.is_suspended()) return "suspended";
      return job.is_running() ? "running" : "waiting";
    case JobStatus::done:
      return "done";
    case JobStatus::failed:
      return "failed";
    case JobStatus::cancelled:
      return "cancelled";
    default:
      return "unknown";
  }
}

std::string_view state_name(const db::Attempt& attempt) {
  switch (attempt.outcome) {
    case Outcome::none:
      return attempt.suspended ? "suspended" : "running";
    case Outcome::success:
      return attempt.validation == Validation::invalid ? "invalid" : "succeeded";
    case Outcome::client_error:
      return is_aborted(attempt) ? "aborted" : "failed";
    case Outcome::validate_error:
      return "invalid";
    case Outcome::no_reply:
      return "timed_out";
    case Outcome::detached:
      return "abandoned";
    default:
      return "aborted";
  }
}

std::string standard_error_of(const db::Attempt& attempt) {
  const std::string bytes = with_own_bytes(wrapping::task_part_of(attempt.report));
  return (bytes.size() >= most_that_a_client_sends
              ? "[... cut by the client, which sends at most 63 KiB ...]\n"
              : "") +
         fit_for_terminal(bytes);
}

std::string cause_of(const db::Attempt& attempt) {
  switch (attempt.outcome) {
    case Outcome::client_error:
      return cause_of_error(attempt);
    case Outcome::validate_error:
      return "an output did not arrive whole, or the checker rejected it";
    case Outcome::no_reply:
      return "its host missed the deadline";
    case Outcome::detached:
      return "its host gave it up";
    default:
      return attempt.validation == Validation::invalid ? "it disagrees with the canonical result"
                                                       : "";
  }
}

std::string reason_of(const db::JobRecord& job, bool is_paused) {
  if (job.status == JobStatus::done) return "";
  if (job.purged) return job.purged->reason;
  if (job.status == JobStatus::unfinished) return reason_while_unfinished(job, is_paused);
  if (job.error_mask == 0) return "its rows have been purged";
  const std::string cause = commonest_cause(job);
  std::string summary = describe_failures(job.error_mask);
  if (cause.empty() || (job.error_mask & (failure::cancelled | failure::no_agreement)) != 0)
    return summary;
  return (job.error_mask & failure::too_many_errors) != 0 ? cause : summary + "; " + cause;
}

std::string describe_failures(unsigned failures) {
  using namespace failure;
  if ((failures & cancelled) != 0) return "it was cancelled";
  if ((failures & too_many_errors) != 0) return "too many of its copies ended in an error";
  if ((failures & no_agreement) != 0) return "its copies do not agree";
  if ((failures & too_many_results) != 0) return "it has had all the copies that it may have";
  return "it could not be sent";
}

}  // namespace allot::project
