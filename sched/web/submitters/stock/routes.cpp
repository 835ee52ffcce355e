#include "web/submitters/stock/routes.h"

#include <algorithm>
#include <array>

#include <fmt/ranges.h>

#include "base/digest.h"
#include "base/text.h"
#include "diagnose/reports.h"
#include "web/submitters/stock/calls.h"
#include "web/submitters/stock/outputs.h"
#include "web/submitters/stock/reply.h"

namespace allot::web::stock {
namespace {

using project::SubmitError;

constexpr const char* xml_type = "text/xml; charset=utf-8";
constexpr std::string_view own_fault = "the server has failed; its log tells the admin why";
constexpr std::int64_t most_counted = 10'000;

struct Procedure {
  std::string_view name;
  void (*serve)(const Call&);  // Null for the one that needs no key.
  bool changes_jobs = false;
};

constexpr std::array batch_procedures{Procedure{"abort_batch", abort_batch, true},
                                      Procedure{"abort_jobs", abort_jobs, true},
                                      Procedure{"create_batch", create_batch},
                                      Procedure{"estimate_batch", estimate_batch},
                                      Procedure{"get_templates", get_templates},
                                      Procedure{"ping", nullptr},
                                      Procedure{"query_batch", query_batch},
                                      Procedure{"query_batch2", query_batch2},
                                      Procedure{"query_batches", query_batches},
                                      Procedure{"query_completed_job", query_completed_job},
                                      Procedure{"query_job", query_job},
                                      Procedure{"retire_batch", retire_batch, true},
                                      Procedure{"set_expire_time", set_expire_time},
                                      Procedure{"submit_batch", submit_batch, true}};

constexpr std::array file_procedures{Procedure{"query_files", query_files},
                                     Procedure{"upload_files", upload_files}};

// Until the field ends, or `text` has more than `enough`.
void read_on(FormReader& form, std::string& text, std::size_t enough) {
  for (std::string_view block; text.size() <= enough && !(block = form.next_block()).empty();)
    text += block;
}

std::string answer_ping(Services& services) {
  const auto files = services.project.current();
  if (!files) throw SubmitError(SubmitError::Kind::busy, "the project is down");
  services.for_pages.use(files->options.database, files->options.database_timeout,
                         [](db::Connection& connection) { return db::batch_name(connection, 0); });
  return xml::element("success", 1);
}

// An error has status 200 too, since the clients read no other reply.
std::string serve_call(Services& services, const http::Exchange& exchange,
                       std::span<const Procedure> procedures) {
  std::string_view name = "reply";
  project::Requester requester;
  try {
    FormReader form(exchange["CONTENT_TYPE"], body_reader(exchange));
    if (form.next_field() != "request")
      throw SubmitError(SubmitError::Kind::invalid, R"(the form's first field must be "request")");
    std::string text;
    read_on(form, text, longest_opening);
    const Opening opening = read_opening(text);
    const auto procedure = std::ranges::find(procedures, opening.call, &Procedure::name);
    if (procedure == procedures.end())
      throw SubmitError(SubmitError::Kind::invalid, "this address has no such call");
    name = procedure->name;
    if (procedure->serve == nullptr) return reply_to(name, answer_ping(services));

    Visit visit(services.reception, services.project.current(), exchange,
                [&](std::string_view key) { return same_secret(key, opening.key); });
    requester = visit.requester();
    read_on(form, text, longest_request);
    if (text.size() > longest_request) {
      throw SubmitError(
          SubmitError::Kind::too_large,
          fmt::format(
              "a request can have {} MiB; upload the inline files, or submit several batches",
              longest_request >> 20U));
    }
    const Request request = read_request(std::exchange(text, {}));
    xml::Writer out;
    procedure->serve({visit, request, form, exchange.announced_size(), out});
    const std::string reply = std::move(out).take();
    if (procedure->changes_jobs) {
      log_change(services.project, visit.submitter(),
                 fmt::format("{} {} [{}] [{}]: {}", name, request.batch_id,
                             fmt::join(request.batch_names, " "), fmt::join(request.job_names, " "),
                             replace_all(reply, "\n", "")));
    }
    return reply_to(name, reply);
  } catch (const std::exception&) {
    const std::optional<SubmitError> refusal = refusal_for(requester, services.project);
    return error_reply(name, refusal ? refusal->what() : own_fault);
  }
}

int status_for(SubmitError::Kind kind) {
  using enum SubmitError::Kind;
  if (kind == not_found) return 404;
  if (kind == busy) return 503;
  return kind == unauthorized || kind == insecure ? 403 : 400;
}

// The visit ends here, before anything is streamed.
http::Response serve_output(Services& services, const http::Exchange& exchange) {
  project::Requester requester;
  try {
    const http::Form query = http::decode_form(exchange["QUERY_STRING"]);
    Visit visit(services.reception, services.project.current(), exchange,
                [&](std::string_view key) { return proves_key(query, key); });
    requester = visit.requester();
    return output_for(visit, query);
  } catch (const std::exception&) {
    const std::optional<SubmitError> refusal = refusal_for(requester, services.project);
    return plain_text(refusal ? status_for(refusal->kind()) : 500,
                      "ERROR: " + printable(as_text(refusal ? refusal->what() : own_fault)));
  }
}

// Anybody may ask. So long queues are taken from the census, which may be a minute old.
std::string job_counts(db::Connection& connection, const config::Project& files) {
  const db::StageCounts waiting = db::count_stages(connection, most_counted);
  db::QueueDepth all;
  if (std::max(waiting.unsent, waiting.in_progress) == most_counted) {
    for (const auto& [app, queue] :
         diagnose::census_of(connection, files, diagnose::Age::recent).queues) {
      all.unsent += queue.unsent;
      all.in_progress += queue.in_progress;
    }
  }
  const auto best = [](std::int64_t now, std::int64_t lately) {
    return now < most_counted ? now : std::max(now, lately);
  };
  xml::Writer out;
  out.field("results_ready_to_send", best(waiting.unsent, all.unsent));
  out.field("results_in_progress", best(waiting.in_progress, all.in_progress));
  out.field("results_need_file_delete", waiting.tasks_to_delete);
  out.field("wus_need_validate", waiting.to_validate);
  out.field("wus_need_assimilate", waiting.to_assimilate);
  out.field("wus_need_file_delete", waiting.to_delete);
  return reply_to("job_counts", std::move(out).take());
}

}  // namespace

void submit_rpc_handler(Services& services, const http::Exchange& exchange,
                        const http::Deliver& deliver) {
  deliver_privately(deliver, {xml_type, serve_call(services, exchange, batch_procedures)});
}

void job_file(Services& services, const http::Exchange& exchange, const http::Deliver& deliver) {
  deliver_privately(deliver, {xml_type, serve_call(services, exchange, file_procedures)});
}

void get_output(Services& services, const http::Exchange& exchange, const http::Deliver& deliver) {
  deliver_privately(deliver, serve_output(services, exchange));
}

http::Response server_status(const PageRequest& request) {
  const auto counts = request.form.find("counts");
  if (counts == request.form.end() || to_number(counts->second).value_or(0) == 0)
    return plain_text(
        404,
        "Only server_status.php?counts=1 is served. The project's front page shows its state.");
  const config::Options& options = request.project.options;
  return {xml_type, request.services.for_pages.use(options.database, options.database_timeout,
                                                   [&](db::Connection& connection) {
                                                     return job_counts(connection, request.project);
                                                   })};
}

}  // namespace allot::web::stock
