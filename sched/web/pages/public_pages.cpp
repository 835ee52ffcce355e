#include "web/pages/public_pages.h"

#include "base/text.h"
#include "project/init.h"
#include "project/master_file.h"
#include "project/public_texts.h"
#include "web/account_pages.h"
#include "web/pages/page_frame.h"

namespace allot::web {
namespace {

// A blank line ends a paragraph.
Json paragraphs_of(std::string_view text) {
  Json paragraphs = Json::array();
  for (bool starts = true; !text.empty(); text = after(text, "\n")) {
    // Text that is copied from a web page has no-break spaces.
    const std::string spaced = replace_all(text.substr(0, text.find('\n')), "\xC2\xA0", " ");
    const std::string_view line = trim(spaced);
    if (starts && !line.empty()) paragraphs.push_back({{"words", Json::array()}});
    starts = line.empty();
    for (const std::string_view word : split(line, " ")) {
      const bool is_link = word.starts_with("https://") || word.starts_with("http://");
      const char* after_a_link = contains(word, "(") ? ".,;:!?" : ".,;:!?)";
      const std::size_t end = is_link ? word.find_last_not_of(after_a_link) + 1 : 0;
      paragraphs.back()["words"].push_back(
          {{"link", word.substr(0, end)}, {"plain", word.substr(end)}});
    }
  }
  return paragraphs;
}

Json values_of(const config::Project& project) {
  const config::Options& options = project.options;
  return {{"name", options.long_name.empty() ? options.master_url : options.long_name},
          {"url", project::under(options.master_url, "")}};
}

}  // namespace

http::Response master_page(const PageRequest& request) {
  const config::Project& project = request.project;
  // It says its own character set.
  if (auto own = project::admins_master_page(project)) return {"text/html", std::move(*own)};
  Json values = values_of(project);
  values.update(
      {{"scheduler", project::under(project.options.master_url, project::scheduler_route)},
       {"about", paragraphs_of(project::read_public_text(project, project::about_file).text)},
       {"terms", project::read_public_text(project, project::terms_file).text},
       {"closed", obstacle_to_sign_up(project)},
       {"needs_consent", project.options.accounts_need_consent},
       {"ended", project.options.switches.ended},
       {"figures", request.services.figures.of(project)}});
  return html_page(values.at("name"), "master_html", values);
}

http::Response welcome_page(const PageRequest& request) {
  return html_page("Welcome", "welcome_html", values_of(request.project));
}

http::Response lost_password_page(const PageRequest& request) {
  return html_page("A forgotten password", "lost_password_html", values_of(request.project));
}

}  // namespace allot::web
