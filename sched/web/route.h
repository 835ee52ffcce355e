// What a route is, and what its handler has to work with.
#pragma once

#include <atomic>
#include <cstdint>
#include <span>
#include <string_view>
#include <variant>

#include "base/http.h"
#include "context/project_context.h"
#include "db/core/database.h"
#include "observe/recorder.h"
#include "rpc/handler.h"
#include "web/pages/public_figures.h"
#include "web/submitters/admission.h"

namespace allot::web {

// The parts of a server that outlast a request. All are thread-safe.
struct Services {
  ProjectContext& project;
  observe::Recorder& recorder;
  rpc::Handler& scheduler;

  // For what anybody may ask, which so cannot use up the database's connections.
  db::SharedDatabase for_pages;
  db::SharedDatabase for_uploads;
  db::SharedDatabase for_accounts;  // So one password is hashed at a time, which is costly.
  PublicFigures figures;
  Reception reception;
};

// One of a limited number, if any was free.
class Seat {
 public:
  explicit Seat(std::atomic<int>& free) : free_(free), taken_(free_-- > 0) {}
  Seat(const Seat&) = delete;
  Seat& operator=(const Seat&) = delete;
  ~Seat() { ++free_; }

  explicit operator bool() const { return taken_; }

 private:
  std::atomic<int>& free_;
  bool taken_;
};

// A request for a page, once the router has let it in.
struct PageRequest {
  const http::Exchange& exchange;
  const config::Project& project;
  http::Form form;  // The query, and the fields of a posted form.
  Services& services;
};

// A page needs the project's configuration, and may throw db::Error.
using PageHandler = http::Response (*)(const PageRequest&);

// A stream reads its own body, and answers every failure in its own protocol.
using StreamHandler = void (*)(Services&, const http::Exchange&, const http::Deliver&);

struct Route {
  enum class Method : std::uint8_t { get, post, any };
  enum class Place : std::uint8_t {
    program,  // Any path that ends in the name, since a stock project chooses its own folders.
    site,     // Only directly under the master URL.
    folder,   // Every path in that folder of the master URL.
  };
  enum class Caller : std::uint8_t {
    anyone,
    admin,      // With <allot_status_password>.
    account,    // With a key, a token or a password's hash in the URL, which no log may hold.
    submitter,  // Its handler asks the Reception. It may work for minutes before it answers.
  };
  static constexpr std::size_t unlimited = SIZE_MAX;

  Method method = Method::get;
  Place place = Place::program;
  std::string_view name;
  Caller caller = Caller::anyone;
  bool blocks = true;  // It may wait for the disk or the database, and so gets a thread.
  std::size_t body_limit = 0;
  std::variant<PageHandler, StreamHandler> handler;
  bool needs_life_cycle = false;  // Without that, the address is left to the stock pages.

  [[nodiscard]] bool exists_in(const config::Project& project) const {
    return !needs_life_cycle || project.options.life_cycle;
  }
};

// The first that matches a request serves it.
[[nodiscard]] std::span<const Route> routes();

// These two serve what no route matches: a POST, and a GET.
extern const Route scheduler_route;
extern const Route unknown_page;

[[nodiscard]] http::Response plain_text(int status, std::string_view line);

}  // namespace allot::web
