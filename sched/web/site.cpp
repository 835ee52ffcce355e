#include "web/site.h"

#include <fmt/format.h>

#include "base/text.h"
#include "project/init.h"
#include "web/route.h"

namespace allot::web {
namespace {

constexpr std::string_view nginx_route = R"(location = {path} {{
    client_max_body_size {limit};
    {privacy}{pass}
}}
)";

constexpr std::string_view nginx_privacy = R"(# These requests carry a password's hash.
    access_log off;
    error_log stderr emerg;
    )";

constexpr std::string_view nginx_locations = R"(location {path}{program_folder} {{
    client_max_body_size {limit};
    error_page 413 = @allot_too_large;
    {pass}
}}
location @allot_too_large {{
    # The client gets the scheduler's advice on what to do.
    fastcgi_pass {backend};
    fastcgi_pass_request_body off;
    fastcgi_param REQUEST_METHOD POST;
    fastcgi_param CONTENT_LENGTH {past_limit};
    fastcgi_param REMOTE_ADDR $remote_addr;
}}
{routes}location {path}download/ {{
    alias "{downloads}/";
    default_type application/octet-stream;
}}
location {path} {{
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
    fastcgi_param REMOTE_ADDR $remote_addr;)";

constexpr std::string_view private_server = R"(upstream allot {{
    server unix:{socket};
    keepalive 32;
}}
limit_conn_zone $binary_remote_addr zone=peers:1m;
server {{
listen {address}:{port};
limit_conn peers 2000;
limit_conn_log_level info;
log_not_found off;
client_header_timeout 20s;
{locations}}})";

constexpr std::string_view apache_lines =
    R"(# For the project's <VirtualHost>, after `a2enmod proxy_fcgi`.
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

constexpr std::string_view program_folder = "cgi-bin/";

// From the master URL.
std::string path_of(const Route& route) {
  return fmt::format("{}{}", route.place == Route::Place::program ? program_folder : "",
                     route.name);
}

// The program's folder takes each route that needs no more than the scheduler's does.
std::string locations_for(const project::MasterUrl& url, const std::string& backend,
                          const fs::path& downloads, const fs::path& pages) {
  const std::string pass = fmt::format(nginx_pass, backend);
  std::string own_locations;
  for (const Route& route : routes()) {
    const bool is_private = route.caller == Route::Caller::account;
    if (route.place == Route::Place::program && route.body_limit <= scheduler_route.body_limit &&
        !is_private)
      continue;
    own_locations +=
        fmt::format(nginx_route, fmt::arg("path", url.path + path_of(route)),
                    fmt::arg("limit", route.body_limit == Route::unlimited
                                          ? 0
                                          : std::max<std::size_t>(1, route.body_limit)),
                    fmt::arg("privacy", is_private ? nginx_privacy : ""), fmt::arg("pass", pass));
  }
  return fmt::format(nginx_locations, fmt::arg("path", url.path), fmt::arg("backend", backend),
                     fmt::arg("program_folder", program_folder), fmt::arg("routes", own_locations),
                     fmt::arg("limit", scheduler_route.body_limit),
                     fmt::arg("past_limit", scheduler_route.body_limit + 1), fmt::arg("pass", pass),
                     fmt::arg("downloads", downloads.string()), fmt::arg("pages", pages.string()));
}

std::string proxy_lines(const project::MasterUrl& url, const std::string& backend) {
  const auto line = [&](std::string_view path) {
    return fmt::format("ProxyPass \"{0}{1}\" \"{2}/{1}\"\n", url.path, path, backend);
  };
  std::string lines = line(program_folder);
  for (const Route& route : routes()) {
    if (route.place == Route::Place::site) lines += line(path_of(route));
  }
  return lines;
}

}  // namespace

std::string private_site(const config::Project& project, const std::string& socket) {
  const project::MasterUrl url(project.options.master_url);
  const std::string loopback = url.host == "localhost" ? "127.0.0.1" : url.host;
  const fs::path downloads =
      fs::proximate(project.directory / project.options.download_dir, project.directory);
  return fmt::format(private_server, fmt::arg("socket", socket), fmt::arg("port", url.port),
                     fmt::arg("address", url.is_loopback() ? loopback : "*"),
                     fmt::arg("locations", locations_for(url, "allot", downloads, "html")));
}

std::string own_site(const config::Project& project) {
  const project::MasterUrl url(project.options.master_url);
  const fs::path downloads = project.directory / project.options.download_dir;
  const fs::path pages = project.directory / "html";
  std::string address = project.options.listen;
  const bool is_socket = contains(address, "/");
  if (is_socket) address = "unix:" + (project.directory / address).string();
  if (address.starts_with(':')) address.insert(0, "127.0.0.1");

  if (project.options.web_server == "nginx") {
    return "# For the project's `server` block.\n" +
           locations_for(url, '"' + address + '"', downloads, pages);
  }
  return fmt::format(
      apache_lines, fmt::arg("path", url.path), fmt::arg("program_folder", program_folder),
      fmt::arg("routes",
               proxy_lines(url, is_socket ? address + "|fcgi://allot" : "fcgi://" + address)),
      fmt::arg("downloads", downloads.string()), fmt::arg("pages", pages.string()));
}

}  // namespace allot::web
