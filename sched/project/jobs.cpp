#include "project/jobs.h"

#include <stdexcept>

#include "base/clock.h"
#include "base/digest.h"
#include "base/text.h"
#include "base/xml.h"
#include "db/admin.h"
#include "project/apps.h"
#include "project/downloads.h"

namespace allot::project {
namespace {

constexpr double default_bound_ratio = 24;
constexpr std::size_t jobs_in_memory = 5000;

// These jobs have no output files. The stock transitioner makes further copies from the template.
constexpr std::string_view result_xml = "<result>\n</result>\n";
constexpr std::string_view result_template = "templates/no_outputs";

struct Inputs {
  std::string files;
  std::string references;
};

Inputs publish_inputs(const config::Project& project, const std::vector<fs::path>& paths) {
  Inputs inputs;
  for (const fs::path& path : paths) {
    const std::string logical = path.filename().string();
    require_plain_name(logical, "the name of an input file");
    const std::string content = read_file(path);
    const std::string md5 = md5_hex(content);
    const std::string name = fmt::format("{}_{}", md5, logical);
    // Other jobs may share the file, so the stock file deleter must leave it.
    inputs.files += fmt::format(
        "<file_info>\n    <name>{}</name>\n    <url>{}</url>\n    <md5_cksum>{}</md5_cksum>\n"
        "    <nbytes>{}</nbytes>\n    <no_delete/>\n</file_info>\n",
        name, xml::escape(publish_input(project, name, content)), md5, content.size());
    inputs.references += fmt::format(
        "<file_ref>\n    <file_name>{}</file_name>\n    <open_name>{}</open_name>\n"
        "    <copy_file/>\n</file_ref>\n",
        name, logical);
  }
  return inputs;
}

db::NewJob make_job(const Submission& wanted, const Inputs& inputs, int number) {
  db::NewJob job{.figures = wanted.figures,
                 .name = wanted.count > 1 ? fmt::format("{}_{}", wanted.name, number) : wanted.name,
                 .result_template = std::string(result_template),
                 .quorum = wanted.copies};
  job.xml = fmt::format(
      "{}<workunit>\n<command_line>\n{}\n</command_line>\n{}</workunit>\n", inputs.files,
      xml::escape(replace_all(wanted.command_line, "{n}", std::to_string(number))),
      inputs.references);
  if (job.xml.size() > 65535) throw std::runtime_error("the job's description exceeds 64 KiB");
  for (int copy = 0; copy < wanted.copies; ++copy) {
    job.copies.push_back({fmt::format("{}_{}", job.name, copy), std::string(result_xml)});
  }
  return job;
}

void insert_all(db::Connection& connection, const Submission& wanted, const Inputs& inputs) {
  db::Transaction transaction(connection);
  std::vector<db::NewJob> jobs;
  for (int number = 1; number <= wanted.count; ++number) {
    jobs.push_back(make_job(wanted, inputs, number));
    if (jobs.size() == jobs_in_memory || number == wanted.count) {
      db::insert_jobs(connection, jobs, current_time());
      jobs.clear();
    }
  }
  transaction.commit();
}

}  // namespace

void submit(db::Connection& connection, const config::Project& project, const Submission& wanted) {
  Submission full = wanted;
  full.figures.app = find_app(connection, wanted.app).id;
  if (full.figures.bound.value == 0)
    full.figures.bound = full.figures.estimate * default_bound_ratio;
  if (full.name.empty()) full.name = fmt::format("{}_{}", wanted.app, random_token().substr(0, 8));
  require_plain_name(full.name, "the name of a job");

  const Inputs inputs = publish_inputs(project, wanted.inputs);
  if (const fs::path path = project.directory / result_template; !fs::exists(path)) {
    write_file(path, result_xml);
  }
  try {
    insert_all(connection, full, inputs);
  } catch (const db::Error& error) {
    if (error.code() != db::Error::duplicate_key) throw;
    throw std::runtime_error(fmt::format("the name {} is taken; no job was added", full.name));
  }
}

}  // namespace allot::project
