#include "web/upload_handler.h"

#include "project/files/uploads.h"
#include "rpc/origin.h"

namespace allot::web {

void receive_upload(Services& services, const http::Exchange& exchange,
                    const http::Deliver& deliver) {
  using Status = project::UploadReply::Status;
  const auto project = services.project.current();
  // The stock daemons have uses for uploads that belong to no result, and remove stale ones.
  const auto need_for = [&](const std::string& name) {
    const config::Options& options = project->options;
    if (!options.life_cycle) return db::UploadNeed::awaited;
    return services.for_uploads.use(
        options.database, options.database_timeout,
        [&](db::Connection& connection) { return db::need_for_upload(connection, name); });
  };
  const project::UploadReply reply =
      project ? project::receive_upload(*project, exchange.read, need_for)
              : project::UploadReply{Status::try_later, "the server is busy"};
  if (reply.status != Status::done) {
    const bool our_fault = !reply.cause.empty();
    services.project.log().line(
        our_fault ? Level::critical : Level::info, "[upload] [IP {}] refused: {}",
        rpc::origin_of(exchange, project.get()), our_fault ? reply.cause : reply.message);
  }
  deliver({"text/plain", reply.text()});
}

}  // namespace allot::web
