#include "web/submitters/stock/outputs.h"

#include <algorithm>
#include <array>

#include "base/digest.h"
#include "base/text.h"
#include "db/batches/stock_facts.h"
#include "project/files/downloads.h"
#include "project/files/storage.h"
#include "project/results/answers.h"
#include "web/submitters/stock/zip_writer.h"
#include "wrapping/archive.h"

namespace allot::web::stock {
namespace {

using project::SubmitError;

// No job can have this name.
constexpr const char* list_of_missing = "missing answers.txt";

std::string value_in(const http::Form& query, std::string_view name) {
  const auto found = query.find(name);
  return found == query.end() ? "" : found->second;
}

std::int64_t whole_number_in(const http::Form& query, std::string_view name, double most = 2e9) {
  const std::string text = value_in(query, name);
  const std::optional<double> value = to_number(text);
  if (!value || *value > most || text.find_first_not_of("0123456789") != std::string::npos)
    throw SubmitError(SubmitError::Kind::invalid, fmt::format("{} must be a whole number", name));
  return static_cast<std::int64_t>(*value);
}

void require_answer(const FoundJob& job) {
  if (job.record.status == JobStatus::done) return;
  throw SubmitError(SubmitError::Kind::not_found,
                    fmt::format("the job {} has no answer{}", job.record.name,
                                job.record.status == JobStatus::unfinished ? " yet" : ""));
}

http::Response one_output(Visit& visit, const FoundJob& job, const http::Form& query) {
  const auto index = static_cast<std::size_t>(whole_number_in(query, "file_num"));
  require_answer(job);
  const std::vector<fs::path> paths = outputs_of_job(visit, job);
  if (index >= paths.size() || !fs::is_regular_file(paths[index])) {
    throw SubmitError(SubmitError::Kind::not_found,
                      fmt::format("the job {} has no file as its output {}; they count from 0, and "
                                  "folders come only in the zip file",
                                  job.record.name, index));
  }
  return {
      .type = "application/octet-stream",
      .headers = "Content-Disposition: attachment\r\n",
      .stream = [path = paths[index]](const http::Sink& sink) { project::stream_file(path, sink); },
      .stream_size = fs::file_size(paths[index])};
}

// Only the answer is kept, which stands for every task that was found to agree with it.
http::Response result_file(Visit& visit, const http::Form& query) {
  const std::string name = value_in(query, "result_name");
  const std::size_t mark = name.find_last_not_of("0123456789");
  if (mark == std::string::npos || name[mark] != '_' || mark + 1 == name.size())
    throw SubmitError(SubmitError::Kind::not_found,
                      "a result's name is its job's, and then _0 or the like");
  const FoundJob job = job_called(visit, name.substr(0, mark));
  require_answer(job);
  const std::vector<db::TaskFacts> tasks =
      db::tasks_of_jobs(visit.connection(), {&job.record.id, 1})[job.record.id];
  const auto named =
      std::ranges::find(tasks, job.record.name + name.substr(mark), &db::TaskFacts::name);
  const auto canonical = std::ranges::find(tasks, true, &db::TaskFacts::is_canonical);
  if (canonical != tasks.end() &&
      (named == tasks.end() || named->validation != Validation::valid)) {
    throw SubmitError(
        SubmitError::Kind::not_found,
        fmt::format("that is no valid result; the job's answer is that of {}", canonical->name));
  }
  return one_output(visit, job, query);
}

http::Response workunit_file(Visit& visit, const http::Form& query) {
  return one_output(visit, job_called(visit, value_in(query, "wu_name")), query);
}

struct Answer {
  std::string job;  // Its stored name.
  Extent extent;
};

// Each job gets a folder in it.
http::Response zip_of(Visit& visit, const db::Batch& batch, std::vector<Answer> answers) {
  // The response is copied on its way.
  const auto list = std::make_shared<const std::vector<Answer>>(std::move(answers));
  const auto stream = [list, files = std::make_shared<const config::Project>(visit.project()),
                       batch, requester = visit.requester()](const http::Sink& sink) {
    ZipWriter zip(sink);
    std::string missing;
    for (const Answer& answer : *list) {
      const std::string name = project::plain_name(requester.own_name(answer.job), 191);
      const fs::path folder = project::answer_folder(*files, batch.name, answer.job);
      if (!fs::is_directory(folder) ||
          !project::is_whole_answer(project::extent_of(folder), answer.extent)) {
        missing += name + '\n';
        continue;
      }
      for (const std::string& path : wrapping::tree_of(folder)) {
        if (fs::is_regular_file(folder / path))
          zip.add_file(fmt::format("{}/{}", name, path), folder / path);
      }
    }
    if (!missing.empty()) zip.add_text(list_of_missing, missing);
    zip.finish();
  };
  return {.type = "application/zip",
          .headers =
              fmt::format("Content-Disposition: attachment; filename=batch_{}.zip\r\n", batch.id),
          .stream = stream};
}

http::Response batch_files(Visit& visit, const http::Form& query) {
  const db::Batch batch =
      batch_numbered(visit, static_cast<int>(whole_number_in(query, "batch_id")));
  std::vector<Answer> answers;
  db::each_job(visit.connection(), batch.id, JobStatus::done,
               [&](std::span<const db::JobRecord> jobs) {
                 for (const db::JobRecord& job : jobs) answers.push_back({job.name, job.answer});
                 return true;
               });
  return zip_of(visit, batch, std::move(answers));
}

http::Response workunit_files(Visit& visit, const http::Form& query) {
  const FoundJob job = job_numbered(visit, WorkunitId{whole_number_in(query, "wu_id", 1e15)});
  require_answer(job);
  return zip_of(visit, job.batch, {{job.record.name, job.record.answer}});
}

struct Command {
  std::string_view name;
  std::string_view signed_field;  // Empty if auth_str is the key itself.
  http::Response (*serve)(Visit&, const http::Form&);
};

constexpr std::array output_commands{Command{"result_file", "result_name", result_file},
                                     Command{"batch_files", "batch_id", batch_files},
                                     Command{"workunit_file", "", workunit_file},
                                     Command{"workunit_files", "wu_id", workunit_files}};

const Command& command_of(const http::Form& query) {
  for (const Command& command : output_commands) {
    if (command.name == value_in(query, "cmd")) return command;
  }
  throw SubmitError(SubmitError::Kind::invalid,
                    "cmd must be result_file, batch_files, workunit_file or workunit_files");
}

}  // namespace

bool proves_key(const http::Form& query, std::string_view key) {
  const std::string_view field = command_of(query).signed_field;
  return same_secret(
      value_in(query, "auth_str"),
      field.empty() ? std::string(key) : md5_hex(std::string(key) + value_in(query, field)));
}

http::Response output_for(Visit& visit, const http::Form& query) {
  return command_of(query).serve(visit, query);
}

}  // namespace allot::web::stock
