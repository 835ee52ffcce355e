// The calls of submit_rpc_handler.php and job_file.php. Each throws for a refusal, and otherwise
// writes the elements of its reply.
#pragma once

#include "base/xml_writer.h"
#include "web/submitters/stock/form_reader.h"
#include "web/submitters/stock/lookup.h"
#include "web/submitters/stock/request.h"

namespace allot::web::stock {

struct Call {
  Visit& visit;
  const Request& request;
  FormReader& form;  // The request has been read from it.
  std::optional<std::size_t> form_size;
  xml::Writer& out;

  // The one that the request gives by its id, or else by its name.
  [[nodiscard]] db::Batch batch() const {
    return request.batch_id != 0 || request.batch_names.empty()
               ? batch_numbered(visit, request.batch_id)
               : batch_called(visit, request.batch_names.front());
  }

  [[nodiscard]] FoundJob job() const {
    return request.job_names.empty() ? job_numbered(visit, request.job_id)
                                     : job_called(visit, request.job_names.front());
  }
};

// In submitting.cpp.
void create_batch(const Call& call);
void estimate_batch(const Call& call);
void submit_batch(const Call& call);
void get_templates(const Call& call);

// In queries.cpp.
void query_batch(const Call& call);
void query_batch2(const Call& call);
void query_batches(const Call& call);
void query_job(const Call& call);
void query_completed_job(const Call& call);

// In changes.cpp.
void abort_batch(const Call& call);
void abort_jobs(const Call& call);
void retire_batch(const Call& call);
void set_expire_time(const Call& call);

// In files.cpp.
void query_files(const Call& call);
void upload_files(const Call& call);

}  // namespace allot::web::stock
