#include "web/site.h"

#include <fmt/format.h>

#include "base/text.h"
#include "project/init.h"
#include "web/auth.h"
#include "web/route.h"

namespace allot::web {
namespace {

// nginx has no format for its error log, and puts the request's line and referrer into each entry.
// A location without an error page of its own would take the server's, and be logged there.
constexpr std::string_view nginx_quiet = R"(access_log off;
    error_log /dev/null emerg;
    )";
constexpr std::string_view nginx_no_referrer = "add_header Referrer-Policy no-referrer always;";

constexpr std::string_view nginx_route = R"(location {match} {path} {{
    {privacy}
    client_max_body_size {limit};
    {failure}
    {pass}
}}
)";

constexpr std::string_view nginx_failure = "error_page 502 504 = @allot_down;";
constexpr std::string_view nginx_master_failure = R"(fastcgi_intercept_errors on;
    error_page 502 503 504 = @allot_master_page;)";

constexpr std::string_view nginx_locations = R"(location ^~ {path}{program_folder} {{
    {privacy}
    client_max_body_size {limit};
    error_page 413 = @allot_too_large;
    {failure}
    {pass}
}}
location @allot_too_large {{
    {privacy}
    # The client gets the scheduler's advice on what to do.
    fastcgi_pass {backend};
    fastcgi_pass_request_body off;
    fastcgi_param REQUEST_METHOD POST;
    fastcgi_param CONTENT_LENGTH {past_limit};
    fastcgi_param REMOTE_ADDR $remote_addr;
}}
location @allot_down {{
    {privacy}
    types {{}}
    default_type text/plain;
    return 503 "The project is down. Please try again later.\n";
}}
location @allot_master_page {{
    {privacy}
    root "{pages}";
    try_files /index.html @allot_down;
}}
{routes}location ^~ {path}download/ {{
    {privacy}
    {failure}
    alias "{downloads}/";
    default_type application/octet-stream;
}}
location ^~ {path} {{
    {privacy}
    {failure}
    alias "{pages}/";
}}
)";

constexpr std::string_view nginx_pass = R"(fastcgi_pass {};
    fastcgi_keep_conn on;
    # Nothing waits on the disk, which may be short. An interrupted upload can then be resumed.
    fastcgi_request_buffering off;
    fastcgi_max_temp_file_size 0;
    fastcgi_param REQUEST_METHOD $request_method;
    fastcgi_param REQUEST_URI $request_uri;
    fastcgi_param QUERY_STRING $query_string;
    fastcgi_param CONTENT_LENGTH $content_length;
    fastcgi_param CONTENT_TYPE $content_type;
    fastcgi_param REMOTE_ADDR $remote_addr;)";

constexpr std::string_view private_common =
    R"(# An entry of the error log would quote its request. So failures are logged without their URL.
error_log /dev/null emerg;
log_format failure '$time_iso8601 $remote_addr $request_method: status $status,'
                   ' and $upstream_status from the scheduler';
map $status $has_failed {{
    ~^5 1;
    default 0;
}}
upstream allot {{
    server unix:{socket};
    keepalive 32;
}}
limit_conn_zone $binary_remote_addr zone=peers:1m;
limit_conn peers 2000;
client_header_timeout 20s;
)";

constexpr std::string_view private_server = R"(server {{
{listen}access_log /dev/stderr failure if=$has_failed;
{body}}}
)";

constexpr std::string_view private_tls = R"(ssl_certificate ../{file};
ssl_certificate_key ../{file};
ssl_protocols TLSv1.2 TLSv1.3;
ssl_session_cache shared:sessions:10m;
error_page 497 =308 {origin}$request_uri;
)";

constexpr std::string_view private_redirection = R"(location /.well-known/acme-challenge/ {{
    root {challenges};
}}
location / {{
    return 308 {origin}$request_uri;
}}
)";

constexpr std::string_view apache_lines =
    R"(# For the project's <VirtualHost>, after `a2enmod proxy_fcgi`.

# A query or a referrer can hold a key, so these formats have neither. Give CustomLog one of them.
LogFormat "%h %l %u %t \"%m %U %H\" %>s %b"
LogFormat "%h %l %u %t \"%m %U %H\" %>s %b" common
LogFormat "%h %l %u %t \"%m %U %H\" %>s %b \"-\" \"%{{User-Agent}}i\"" combined
LogFormat "%v:%p %h %l %u %t \"%m %U %H\" %>s %b \"-\" \"%{{User-Agent}}i\"" vhost_combined
ErrorLogFormat "[%{{u}}t] [%-m:%l] [pid %P] [client\ %a] %E: %M"
# Apache quotes a request that is too malformed to reach any location.
LogLevel core:crit
<Location "/">
    LogLevel core:warn
</Location>

{routes}<Location "{path}{program_folder}">
    CGIPassAuth On
</Location>
Alias "{path}download/" "{downloads}/"
Alias "{path}" "{pages}/"
<Directory "{downloads}">
    Require all granted
</Directory>
<Directory "{pages}">
    Require all granted
</Directory>
)";

constexpr std::string_view apache_master_page = R"(ProxyPassMatch "^{pattern}$" "{backend}" retry=0
<LocationMatch "^{pattern}$">
    # A whole URL makes it a redirection. A client takes no master page that has status 503.
    ProxyErrorOverride On
    ErrorDocument 503 "{url}index.html"
</LocationMatch>
)";

constexpr std::string_view program_folder = "cgi-bin/";
constexpr int longest_submission = 3600;  // In seconds.

bool is_master_page(const Route& route) {
  return route.place == Route::Place::site && route.name.empty();
}

// From the master URL.
std::string path_of(const Route& route) {
  return fmt::format("{}{}", route.place == Route::Place::program ? program_folder : "",
                     route.name);
}

// Between double quotes, for either server.
std::string quotable(const fs::path& path) {
  return replace_all(replace_all(path.string(), "\\", "\\\\"), "\"", "\\\"");
}

struct NginxSite {
  std::string backend;
  fs::path downloads;
  fs::path pages;
  std::string privacy;     // The first lines of each location.
  std::string parameters;  // Further ones for the scheduler.
};

// The program's folder takes each route that needs no more than the scheduler's does.
std::string locations_for(const config::Project& project, const NginxSite& site) {
  const project::MasterUrl url(project.options.master_url);
  const std::string pass = fmt::format(nginx_pass, site.backend) + site.parameters;
  std::string own_locations;
  for (const Route& route : routes()) {
    if (!route.exists_in(project)) continue;
    if (route.place == Route::Place::program && route.body_limit <= scheduler_route.body_limit)
      continue;
    const std::string path = url.path + path_of(route);
    if (contains(own_locations, fmt::format("= {} ", path))) continue;  // By another method.
    own_locations += fmt::format(
        nginx_route, fmt::arg("match", route.place == Route::Place::folder ? "^~" : "="),
        fmt::arg("path", path), fmt::arg("privacy", site.privacy),
        fmt::arg("limit", route.body_limit == Route::unlimited
                              ? 0
                              : std::max<std::size_t>(1, route.body_limit)),
        fmt::arg("failure", is_master_page(route) ? nginx_master_failure : nginx_failure),
        fmt::arg("pass",
                 route.caller == Route::Caller::submitter
                     ? pass + fmt::format("\n    fastcgi_read_timeout {};", longest_submission)
                     : pass));
  }
  return fmt::format(nginx_locations, fmt::arg("path", url.path), fmt::arg("backend", site.backend),
                     fmt::arg("program_folder", program_folder), fmt::arg("routes", own_locations),
                     fmt::arg("limit", scheduler_route.body_limit),
                     fmt::arg("past_limit", scheduler_route.body_limit + 1), fmt::arg("pass", pass),
                     fmt::arg("privacy", site.privacy), fmt::arg("failure", nginx_failure),
                     fmt::arg("downloads", quotable(site.downloads)),
                     fmt::arg("pages", quotable(site.pages)));
}

// Without "retry=0", Apache would refuse requests for a minute after each restart of the scheduler.
std::string proxy_lines(const config::Project& project, const std::string& backend) {
  const project::MasterUrl url(project.options.master_url);
  const auto line = [&](std::string_view path, bool is_slow = false) {
    return fmt::format("ProxyPass \"{0}{1}\" \"{2}/{1}\" retry=0{3}\n", url.path, path, backend,
                       is_slow ? fmt::format(" timeout={}", longest_submission) : "");
  };
  std::string lines = line(program_folder);
  std::string master_page;
  for (const Route& route : routes()) {
    if (!route.exists_in(project)) continue;
    if (is_master_page(route)) {
      master_page = fmt::format(apache_master_page, fmt::arg("url", url.text()),
                                fmt::arg("pattern", replace_all(url.path, ".", "[.]")),
                                fmt::arg("backend", backend));
    } else if (const std::string own = line(route.name, route.caller == Route::Caller::submitter);
               route.place != Route::Place::program && !contains(lines, own)) {
      lines += own;
    }
    if (route.place == Route::Place::folder)
      lines += fmt::format("<Location \"{}{}\">\n    CGIPassAuth On\n</Location>\n", url.path,
                           route.name);
  }
  return lines + master_page;
}

std::string server_block(const PrivateSite& site, int port, bool secure, std::string_view body) {
  std::string listen;
  for (const std::string& address : site.addresses) {
    listen +=
        fmt::format("listen {}:{}{};\n", contains(address, ":") ? '[' + address + ']' : address,
                    port, secure ? " ssl" : "");
  }
  return fmt::format(private_server, fmt::arg("listen", listen), fmt::arg("body", body));
}

}  // namespace

std::string private_site(const config::Project& project, const PrivateSite& site) {
  const project::MasterUrl url(project.options.master_url);
  std::string text = fmt::format(private_common, fmt::arg("socket", site.socket));
  if (site.redirecting_port != 0) {
    text += server_block(site, site.redirecting_port, false,
                         fmt::format(private_redirection, fmt::arg("origin", url.origin),
                                     fmt::arg("challenges", challenge_folder)));
  }
  if (site.awaits_certificate) return text;

  const std::string tls = url.secure ? fmt::format(private_tls, fmt::arg("origin", url.origin),
                                                   fmt::arg("file", served_certificate))
                                     : "";
  const NginxSite locations{
      .backend = "allot",
      .downloads =
          fs::proximate(project.directory / project.options.download_dir, project.directory),
      .pages = "html",
      .privacy = std::string(nginx_no_referrer),
      .parameters = url.secure ? "" : fmt::format("\n    fastcgi_param {} 1;", clear_text_mark)};
  return text + server_block(site, url.port, url.secure, tls + locations_for(project, locations));
}

std::string own_site(const config::Project& project) {
  const project::MasterUrl url(project.options.master_url);
  const fs::path downloads = project.directory / project.options.download_dir;
  const fs::path pages = project.directory / "html";
  std::string address = project.options.listen;
  const bool is_socket = contains(address, "/");
  if (is_socket) address = "unix:" + quotable(project.directory / address);
  if (address.starts_with(':')) address.insert(0, "127.0.0.1");

  if (project.options.web_server == "nginx") {
    return "# For the project's `server` block. A query or a referrer can hold a key, so these\n"
           "# requests are not logged. These locations inherit no add_header, so repeat yours in "
           "them.\n" +
           locations_for(project, {.backend = '"' + address + '"',
                                   .downloads = downloads,
                                   .pages = pages,
                                   .privacy = fmt::format("{}{}", nginx_quiet, nginx_no_referrer)});
  }
  return fmt::format(
      apache_lines, fmt::arg("path", url.path), fmt::arg("program_folder", program_folder),
      fmt::arg("routes",
               proxy_lines(project, is_socket ? address + "|fcgi://allot" : "fcgi://" + address)),
      fmt::arg("downloads", quotable(downloads)), fmt::arg("pages", quotable(pages)));
}

}  // namespace allot::web
