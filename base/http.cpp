#include "base/http.h"

#include <algorithm>
#include <array>
#include <memory>

#include <fmt/format.h>
#include <uriparser/Uri.h>

#include "base/text.h"

namespace allot::http {

std::string_view Exchange::operator[](const char* name) const {
  const char* value = variable(name);
  return value != nullptr ? value : "";
}

std::string_view Exchange::path() const {
  const std::string_view uri = (*this)["REQUEST_URI"];
  return uri.substr(0, uri.find('?'));
}

bool Exchange::is_get() const {
  const std::string_view method = (*this)["REQUEST_METHOD"];
  return method == "GET" || method == "HEAD";
}

std::optional<std::size_t> Exchange::announced_size() const {
  const auto size = to_number((*this)["CONTENT_LENGTH"]);
  if (!size) return std::nullopt;
  return static_cast<std::size_t>(std::clamp(*size, 0.0, 1e18));
}

std::string Exchange::body(std::size_t most) const {
  const std::size_t wanted = std::min(announced_size().value_or(most), most);
  std::string bytes;
  std::array<char, 16384> buffer;  // NOLINT(*-member-init): filled before it is read.
  while (bytes.size() < wanted) {
    const std::size_t got =
        read(std::span(buffer).first(std::min(buffer.size(), wanted - bytes.size())));
    if (got == 0) break;
    bytes.append(buffer.data(), got);
  }
  return bytes;
}

Form decode_form(std::string_view text) {
  UriQueryListA* list = nullptr;
  Form form;
  if (uriDissectQueryMallocA(&list, nullptr, text.begin(), text.end()) != URI_SUCCESS) return form;
  const std::unique_ptr<UriQueryListA, decltype(&uriFreeQueryListA)> owner(list, uriFreeQueryListA);
  for (; list != nullptr; list = list->next) {
    form[list->key] = list->value != nullptr ? list->value : "";
  }
  return form;
}

std::string encode_form(const Form& form) {
  const auto escaped = [](const std::string& text) {
    std::string out((3 * text.size()) + 1, '\0');
    out.resize(static_cast<std::size_t>(uriEscapeA(text.c_str(), out.data(), URI_TRUE, URI_FALSE) -
                                        out.data()));
    return out;
  };
  std::string text;
  for (const auto& [name, value] : form)
    text += (text.empty() ? "" : "&") + escaped(name) + '=' + escaped(value);
  return text;
}

Url::Url(std::string_view text) {
  UriUriA uri{};
  if (uriParseSingleUriExA(&uri, text.begin(), text.end(), nullptr) != URI_SUCCESS) return;
  const std::unique_ptr<UriUriA, decltype(&uriFreeUriMembersA)> owner(&uri, uriFreeUriMembersA);
  const auto part = [](const UriTextRangeA& range) {
    return std::string(range.first, range.afterLast);
  };
  scheme = part(uri.scheme);
  host = part(uri.hostText);
  port = part(uri.portText);
  for (const auto* segment = uri.pathHead; segment != nullptr; segment = segment->next)
    path += '/' + part(segment->text);
  has_more =
      uri.userInfo.first != nullptr || uri.query.first != nullptr || uri.fragment.first != nullptr;
}

void Response::write(const Sink& sink) const {
  const std::optional<std::uintmax_t> size = stream ? stream_size : body.size();
  sink(fmt::format("{}Content-Type: {}\r\n{}{}\r\n",
                   status == 200 ? "" : fmt::format("Status: {}\r\n", status), type,
                   size ? fmt::format("Content-Length: {}\r\n", *size) : "", headers));
  stream ? stream(sink) : sink(body);
}

}  // namespace allot::http
