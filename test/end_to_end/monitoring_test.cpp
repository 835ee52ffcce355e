#include <fcntl.h>

#include "base/text.h"
#include "base/xml.h"
#include "support/admin.h"
#include "support/catch.h"
#include "support/working_project.h"

namespace allot::test {
namespace {

std::string page_and_status(const std::string& url, const std::vector<std::string>& options = {}) {
  Command command{{"curl", "-sS", "--noproxy", "*", "-w", " HTTP %{http_code}", url}};
  command.arguments.insert(command.arguments.end(), options.begin(), options.end());
  return run(command).output;
}

std::string scheduler_url(const Site& site) {
  return replace_all(site.url(), "/example/", "/example_cgi/cgi");
}

// The document, once the browser has loaded it.
std::string browse(const std::string& url, const std::vector<std::string>& options = {}) {
  const ScratchFolder profile;
  Command command{
      .arguments = {"chromium", "--headless", "--no-sandbox", "--disable-gpu", "--no-proxy-server",
                    "--disable-dev-shm-usage", "--disable-background-networking",
                    "--disable-component-update",
                    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--log-level=3",
                    "--user-data-dir=" + profile.path().string(), "--dump-dom", url},
      .environment = {{"HOME", profile.path()}}};
  command.arguments.insert(command.arguments.end(), options.begin(), options.end());
  const Run result = run(command);
  INFO(result.output);
  REQUIRE(result.status == 0);
  return result.output;
}

// For each frame: text below the contrast of WCAG AA, and pieces of text that lie on each other.
constexpr std::string_view legibility_script = R"js(<script>
const luminance = colour => colour.match(/[\d.]+/g).slice(0, 3).map(part => part / 255)
    .map(part => part <= .04045 ? part / 12.92 : ((part + .055) / 1.055) ** 2.4)
    .reduce((sum, part, i) => sum + part * [.2126, .7152, .0722][i], .05);
const ground = element => {
  const colour = getComputedStyle(element).backgroundColor;
  return colour.startsWith("rgba") ? ground(element.parentElement) : colour;
};
const overlap = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1 &&
                          Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 4;
const describe = ({document: page}) => {
  const faint = [], colliding = [], boxes = [];
  for (const texts = page.createTreeWalker(page.body, NodeFilter.SHOW_TEXT); texts.nextNode();) {
    const text = texts.currentNode, style = getComputedStyle(text.parentElement);
    if (!text.data.trim() || !text.parentElement.checkVisibility({visibilityProperty: true})) continue;
    const contrast = luminance(style.color) / luminance(ground(text.parentElement));
    if (Math.max(contrast, 1 / contrast) < 4.5) faint.push(text.data);
    const range = page.createRange();
    range.selectNode(text);
    const own = Array.from(range.getClientRects());
    if (own.some(box => boxes.some(other => overlap(box, other)))) colliding.push(text.data);
    boxes.push(...own);
  }
  return `${page.title}: ${page.scripts.length} scripts, ${page.documentElement.scrollWidth} wide, ` +
      `${ground(page.body)}, faint [${faint}], colliding [${colliding}];`;
};
onload = () => document.body.textContent = Array.from(frames, describe).join(" ");
</script>)js";

TEST_CASE_METHOD(WorkingProject, "the pages are closed, and health is not", "[monitoring]") {
  for (const char* page : {"/cgi/status", "/cgi/status?host=1", "/cgi/metrics"}) {
    for (const char* wrong :
         {"", "Bearer ", "Bearer secre", "secret", "Basic c2VjcmV0", "Basic =="})
      CHECK(get(page, wrong).status == 401);
  }
  CHECK(get("/cgi/status", "Basic YTpzZWNyZXQ=").status == 200);
  CHECK(get("/cgi/status?hours=1e99").status == 200);
  CHECK(get("/cgi/status?host=%3Cb%3E").status == 404);
  configure("<allot_status_password></allot_status_password>");
  CHECK(get("/cgi/metrics", "Bearer ").status == 403);
  CHECK(get("/cgi/status", "Basic Og==").status == 403);

  CHECK(get("/cgi/health", "").body == "ok: config_fault\n");
  drop_overridden_options();
  CHECK(get("/cgi/health", "").body == "ok\n");
  write_file(folder() / "stop_sched", "");
  CHECK(get("/cgi/health", "").body == "down: scheduler_stopped\n");
  CHECK(get("/cgi/health", "").status == 503);
}

TEST_CASE_METHOD(WorkingProject, "the metrics count what happened, and promtool accepts them",
                 "[monitoring]") {
  execute(R"(UPDATE app SET name = 'a"b\\')");
  computer.instances = 3;
  call(computer);
  execute("UPDATE result SET sent_time = sent_time - 5000 WHERE sent_time > 0");
  computer.finish_all(0, 1500);
  computer.finished[1].exit_status = 1;
  computer.finished[2].exit_status = exit_status::aborted_by_user;
  computer.disk_free = 0;
  call(computer);
  (void)post("nonsense");

  const std::string metrics = get("/cgi/metrics").body;
  const std::string version = R"(app="a\"b\\",version_id="1",plan_class="")";
  for (const std::string& line : std::vector<std::string>{
           R"(allot_requests_total{outcome="served"} 2)",
           R"(allot_requests_total{outcome="unreadable"} 1)",
           "allot_request_duration_seconds_count 3",
           R"(allot_empty_replies_total{reason="disk"} 1)",
           R"(allot_refusals_total{reason="disk"} 1)", "allot_tasks_sent_total{" + version + "} 3",
           "allot_tasks_reported_total{" + version + R"(,outcome="error"} 1)",
           "allot_tasks_reported_total{" + version + R"(,outcome="aborted"} 1)",
           "allot_estimate_ratio_bucket{" + version + R"(,le="1.25"} 0)",
           "allot_estimate_ratio_bucket{" + version + R"(,le="2"} 1)",
           "allot_estimate_ratio_sum{" + version + "} 1.5",
           R"(allot_tasks_unsent{app="a\"b\\"} 17)"}) {
    CHECK_THAT(metrics, Has(line + '\n'));
  }

  write_file(folder() / "metrics", metrics);
  const Descriptor input(open((folder() / "metrics").c_str(), O_RDONLY | O_CLOEXEC));
  const Run linted = run({.arguments = {"promtool", "check", "metrics"}, .input = input.get()});
  CHECK(linted.output.empty());
  CHECK(linted.status == 0);

  const fs::path alerts = fs::path(ALLOT_SOURCE_DIR) / "config/examples/prometheus-alerts.yml";
  CHECK(run({{"promtool", "check", "rules", alerts}}).status == 0);
  const std::string rules = read_file(alerts);
  for (const std::string_view word : split(rules, " \n([{")) {
    if (word.starts_with("allot_")) CHECK_THAT(metrics, Has('\n' + std::string(word)));
  }
}

TEST_CASE_METHOD(WorkingProject, "an outage shows at once, and its count afterwards",
                 "[monitoring]") {
  server::Instance scheduler(folder(), rpc::Lifetime::many_requests);
  const auto page = [&](const std::string& path) {
    return respond(scheduler, {{"REQUEST_METHOD", "GET"},
                               {"REQUEST_URI", path},
                               {"HTTP_AUTHORIZATION", "Bearer secret"}});
  };
  CHECK(page("/health").status == 200);
  stop_database();
  (void)reply_from(scheduler, computer.request());
  db::Database for_record;
  CHECK_FALSE(scheduler.runner.save_record(for_record));
  CHECK(page("/health").status == 503);
  CHECK_THAT(page("/metrics").body, Has("allot_database_up 0\n"));

  start_database();
  CHECK(page("/health").status == 200);
  CHECK_THAT(page("/metrics").body,
             Has("allot_database_up 1\n") && Has("allot_database_errors_total 1\n"));
}

TEST_CASE("the pages work behind each web server", "[monitoring]") {
  Site site(GENERATE(Front::apache_proxy_fcgi, Front::apache_fcgid, Front::apache_cgi));
  site.project().configure("<allot_status_password>secret</allot_status_password>");
  site.project().drop_overridden_options();
  (void)site.post(site.project().new_computer().request());

  const std::string url = scheduler_url(site);
  CHECK(page_and_status(url + "/health") == "ok\n HTTP 200");
  CHECK_THAT(page_and_status(url + "/status"), Has("HTTP 401"));
  CHECK_THAT(page_and_status(url + "/status?host=1", {"-u", "admin:secret"}),
             Has("user1s-computer"));
  // A CGI process writes its record after its reply.
  CHECK(eventually([&] {
    return contains(page_and_status(url + "/metrics", {"-u", "admin:secret"}),
                    R"(allot_empty_replies_total{reason="no_jobs"} 1)");
  }));
}

TEST_CASE("a new project has no faults, and a status page with a password", "[monitoring]") {
  const Admin admin;
  const std::string url = fmt::format("http://127.0.0.1:{}/", stack::free_port());
  admin.succeeds({"init", "--url", url});
  const std::string page = url + "cgi-bin/cgi/status";
  CHECK_THAT(admin.succeeds({"up"}), Has(page));
  CHECK(admin.succeeds({"check"}) == "No faults found.");

  const std::string password = config::load_project(admin.folder()).options.status_password;
  CHECK_THAT(page_and_status(page), Has("HTTP 401"));
  CHECK_THAT(page_and_status(page, {"-u", "admin:" + password}), Has("No host has called yet"));
  CHECK(config::load_project(admin.folder()).options.owner_log_url == url + "cgi-bin/cgi");

  admin.crash("keeper");
  admin.crash("allot-sched");
  admin.fails({"check"}, "Not running: allot-sched");
}

TEST_CASE("in a browser a host's text stays text, and the pages are legible on a phone",
          "[monitoring]") {
  const std::string script = "<script>document.title='broken'</script>";
  Site site(Front::nginx);
  LiveProject& project = site.project();
  project.configure("<allot_status_password>secret</allot_status_password>");
  project.add_version();
  project::submit(project.database(), config::load_project(project.folder()),
                  {.app = "app", .batch = "b", .jobs = project::jobs_of({.count = 4})});
  write_file(project.folder() / "stop_upload", "");
  project.configure("<our_own_colour/>");
  fleet::Computer computer = project.new_computer();
  project.database().execute(db::Sql("UPDATE user SET name = {}", script));
  computer.name = "<script>";
  computer.model = computer.os_name = xml::escape(script + std::string(150, 'w'));
  computer.instances = 2;
  computer.accept(site.post(computer.request()));
  computer.finish_all();
  computer.finished[0].exit_status = 1;
  computer.platforms = {xml::escape(script)};
  computer.accept(site.post(computer.request()));

  const std::string url = replace_all(scheduler_url(site), "//", "//admin:secret@") + "/status";
  CHECK_THAT(browse(url), Has("<title>Test status</title>") && Has(">&lt;script&gt;</a>") &&
                              Has("computers of type &lt;script&gt;") && !Has("<script"));

  // Frames have the width of a small phone, and no header that forbids scripts.
  std::string frames;
  for (const char* query :
       {"?hours=168&still=1", "?host=1&still=1", "?hosts=&still=1", "?batch=1&still=1"}) {
    frames += fmt::format(
        R"(<iframe width="320" height="6000" srcdoc="{}"></iframe>)",
        replace_all(replace_all(page_and_status(url + query), "&", "&amp;"), "\"", "&quot;"));
  }
  write_file(project.folder() / "frames.html", frames + std::string(legibility_script));
  const std::string file = "file://" + (project.folder() / "frames.html").string();
  for (const auto& [scheme, colour] : {std::pair(1, "244, 245, 247"), std::pair(0, "15, 18, 23")}) {
    const std::string found =
        browse(file, {fmt::format("--blink-settings=preferredColorScheme={}", scheme)});
    for (const char* title : {"Test status", "Host 1", "Hosts of Test", "Batch b"})
      CHECK_THAT(found, Has(fmt::format("{}: 0 scripts, 320 wide, rgb({}), faint [], colliding [];",
                                        title, colour)));
  }
}

}  // namespace
}  // namespace allot::test
