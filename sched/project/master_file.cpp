#include "project/master_file.h"

#include <system_error>

#include "base/html.h"
#include "base/text.h"
#include "project/init.h"

namespace allot::project {
namespace {

constexpr std::string_view plain_master_page =
#include "embedded/master_page.inc"
    ;

fs::path master_file_in(const fs::path& directory) { return directory / "html/index.html"; }

std::string master_file_text(const std::string& name, const std::string& master_url) {
  return Html({{"page", plain_master_page}}, "page",
              {{"name", name},
               {"url", under(master_url, "")},
               {"scheduler", under(master_url, scheduler_route)}})
      .text();
}

// Empty if it cannot be read.
std::string stored_master_file(const config::Project& project) {
  try {
    return read_file(master_file_in(project.directory));
  } catch (const std::system_error&) {
    return "";
  }
}

// The page is made again for the name and the URL that it shows. The first release's was the same
// but for one line, so a change to the template must keep both forms known.
bool is_as_generated(std::string_view page) {
  const auto between = [&](std::string_view start, std::string_view end) {
    const std::string_view rest = after(page, start);
    return rest.substr(0, rest.find(end));
  };
  const auto without_viewport = [](std::string_view text) {
    return replace_all(trim(text),
                       "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n",
                       "");
  };
  const std::string_view name = between("<title>", "</title>");
  const std::string_view url = between("Manager and enter ", ", or run:");
  if (contains(name, "<") || contains(url, "<")) return false;
  const std::string blank = master_file_text("\1", "\2");
  return without_viewport(page) ==
         without_viewport(replace_all(replace_all(blank, "\2/", url), "\1", name));
}

}  // namespace

void write_master_file(const fs::path& directory, const std::string& name,
                       const std::string& master_url) {
  write_file(master_file_in(directory), master_file_text(name, master_url));
}

std::optional<std::string> admins_master_page(const config::Project& project) {
  std::string page = stored_master_file(project);
  if (page.empty() || is_as_generated(page)) return std::nullopt;
  return page;
}

void renew_master_file(const config::Project& project) {
  const config::Options& options = project.options;
  const std::string page = stored_master_file(project);
  // A stock project, which names no web server, has no use for the file.
  const bool is_missing = !options.web_server.empty() &&
                          !fs::exists(fs::symlink_status(master_file_in(project.directory)));
  if (options.master_url.empty() || (!is_missing && !is_as_generated(page)) ||
      page == master_file_text(options.long_name, options.master_url))
    return;
  try {
    write_master_file(project.directory, options.long_name, options.master_url);
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): it is only the fall-back.
  }
}

}  // namespace allot::project
