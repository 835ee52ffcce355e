#include "web/pages/html.h"

#include <utility>

#include "base/text.h"

namespace allot::web {
namespace {

constexpr std::string_view style_sheet =
#include "embedded/style.inc"
    ;

constexpr std::string_view page_frame = R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>{}</title>
<style>
{}</style>
</head>
<body>
{}
</body>
</html>
)";

constexpr const char* page_headers =
    "Content-Security-Policy: default-src 'none'; style-src 'unsafe-inline'; img-src data:; "
    "form-action 'self'; frame-ancestors 'none'\r\n"
    "Referrer-Policy: no-referrer\r\n";

}  // namespace

std::string Html::escape(std::string_view text) {
  std::string escaped = valid_utf8(std::string(text));
  for (const auto& [character, entity] :
       {std::pair{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}, {"'", "&#39;"}}) {
    escaped = replace_all(escaped, character, entity);
  }
  return escaped;
}

http::Response html_page(std::string_view title, const Html& body) {
  return {.type = "text/html; charset=utf-8",
          .body = fmt::format(page_frame, Html("{}", title).text(), style_sheet, body.text()),
          .headers = page_headers};
}

Html card(std::string_view title, std::string_view about, const Html& content,
          std::string_view layout) {
  return Html("<section class='card {}'><h2>{}</h2><p class='about'>{}</p>\n{}</section>\n", layout,
              title, about, content);
}

Html nothing(std::string_view text) { return Html("<p class='nothing'>{}</p>", text); }

}  // namespace allot::web
