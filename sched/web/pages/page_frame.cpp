#include "web/pages/page_frame.h"

namespace allot::web {

http::Response html_page(const std::string& title, const std::string& file, const Json& values,
                         int reloads_after) {
  static const Templates templates{
#include "embedded/templates.inc"
  };
  const Html body(templates, file, values);
  return {
      .type = "text/html; charset=utf-8",
      .body = Html(templates, "frame_html",
                   {{"title", title},
                    {"scheduler", values.value("scheduler", "")},
                    {"reload", reloads_after > 0 ? std::to_string(reloads_after) : ""}},
                   &body)
                  .text(),
      .headers =
          "Content-Security-Policy: default-src 'none'; style-src 'unsafe-inline'; img-src data:; "
          "form-action 'self'; frame-ancestors 'none'\r\n"
          "Referrer-Policy: no-referrer\r\n"};
}

}  // namespace allot::web
