#include "support/catch.h"
#include "support/working_project.h"
#include "web/site.h"

namespace allot::test {
namespace {

TEST_CASE_METHOD(WorkingProject,
                 "an unknown page is not found, and the programs' own addresses answer",
                 "[router]") {
  for (const char* path : {"/cgi-bin/cgi/stats", "/cgi-bin/cgi/status/x", "/favicon.ico",
                           "/example/cgi-bin/create_account.php"})
    CHECK(get(path).status == 404);
  for (const char* path : {"", "/example_cgi/cgi", "/example_cgi/cgi/", "/cgi-bin/fcgi",
                           "/cgi-bin/file_upload_handler"})
    CHECK_THAT(get(path).body, Has("This is a BOINC scheduler"));
}

TEST_CASE_METHOD(WorkingProject, "each route is reached, and only by those that the table allows",
                 "[router]") {
  configure("<allot_life_cycle/>");
  server::Instance server(folder(), rpc::Lifetime::one_request);
  for (const web::Route& route : web::routes()) {
    INFO(route.name);
    const bool on_site = route.place != web::Route::Place::program;
    const std::string path = fmt::format("/example/{}{}", on_site ? "" : "cgi-bin/", route.name);
    const Posted posted(
        server, "",
        {{"REQUEST_METHOD", route.method == web::Route::Method::post ? "POST" : "GET"},
         {"REQUEST_URI", path}});

    CHECK(&server.router.route_for(posted.exchange) == &route);
    if (route.caller != web::Route::Caller::submitter)
      CHECK((posted.response.status == 401) == (route.caller == web::Route::Caller::admin));
  }
}

TEST_CASE_METHOD(WorkingProject, "a web server's lines pass on each route of the site",
                 "[router]") {
  const std::string server = GENERATE("nginx", "apache");
  configure("<allot_life_cycle/>");
  configure("<allot_listen>:9000</allot_listen><allot_web_server>" + server +
            "</allot_web_server>");
  const std::string lines = web::own_site(config::load_project(folder()));

  CHECK_THAT(lines, Has("/example/cgi-bin/"));
  for (const web::Route& route : web::routes()) {
    if (route.place != web::Route::Place::program)
      CHECK_THAT(lines, Has(fmt::format("/example/{}", route.name)));
  }
}

}  // namespace
}  // namespace allot::test
