// Writing the XML that BOINC's submission clients read. Pure.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "base/xml_writer.h"
#include "db/batches/job_records.h"
#include "db/batches/overview.h"
#include "db/batches/stock_facts.h"

namespace allot::web::stock {

using Tasks = std::span<const db::TaskFacts>;

// Any bytes as text that a strict parser takes. xml::Writer still has to escape it.
[[nodiscard]] std::string as_text(std::string_view bytes);

// Whole documents, whose outermost element is named after the call.
[[nodiscard]] std::string reply_to(std::string_view call, std::string_view elements);
[[nodiscard]] std::string error_reply(std::string_view call, std::string_view message);

struct BatchReport {
  int id = 0;
  std::string name;
  db::BatchFacts facts;
  db::BatchOverview overview;
  double credit = 0;
  std::optional<Seconds> cpu_time;
};

void write_batch(xml::Writer& out, const BatchReport& batch, TimePoint now);

// As query_batch, query_batch2 and query_completed_job list a job. `name` is its own one.
void write_job(xml::Writer& out, const db::JobRecord& job, const std::string& name, Tasks tasks,
               bool with_details);
void write_job_status(xml::Writer& out, const db::JobRecord& job, const std::string& name);
void write_completed_job(xml::Writer& out, const db::JobRecord& job, Tasks tasks);

// As query_job lists a task.
void write_instance(xml::Writer& out, const db::TaskFacts& task, const std::string& name,
                    std::span<const std::uintmax_t> output_sizes);

}  // namespace allot::web::stock
