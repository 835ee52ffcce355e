#pragma once

#include "web/route.h"

namespace allot::web {

// Finds each request's route, and does for its handler what the route table asks. Thread-safe.
class Router {
 public:
  // At most `threads` pages are made at once. As many calls about accounts may wait besides.
  Router(ProjectContext& project, observe::Recorder& recorder, rpc::Handler& scheduler,
         int threads);

  [[nodiscard]] const Route& route_for(const http::Exchange& exchange) const;

  // For a route that does not block, `deliver` may run later, on another thread. It must not throw,
  // and the exchange must last until it has run.
  void respond(const http::Exchange& exchange, const http::Deliver& deliver);

 private:
  [[nodiscard]] http::Response make_page(const Route& route, const http::Exchange& exchange);

  Services services_;
  std::atomic<int> page_seats_;
  std::atomic<int> account_seats_;
};

}  // namespace allot::web
