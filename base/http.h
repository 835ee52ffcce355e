// One HTTP request, as CGI and FastCGI both present it, and its response.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace allot::http {

struct Exchange {
  std::function<const char*(const char*)> variable;  // Null if it is not set.
  std::function<std::size_t(std::span<char>)> read;  // 0 at the end of the body.
  std::function<void()> stop_reading;  // If set, it ends a read that waits on another thread.

  // A CGI variable; empty if it is not set.
  [[nodiscard]] std::string_view operator[](const char* name) const;

  // REQUEST_URI without its query.
  [[nodiscard]] std::string_view path() const;

  [[nodiscard]] bool is_get() const;  // Or HEAD.

  // A chunked body comes without one.
  [[nodiscard]] std::optional<std::size_t> announced_size() const;

  // At most `most` bytes.
  [[nodiscard]] std::string body(std::size_t most) const;
};

using Form = std::map<std::string, std::string, std::less<>>;

// A query string, or the body of a posted form.
[[nodiscard]] Form decode_form(std::string_view text);
[[nodiscard]] std::string encode_form(const Form& form);

// The parts of an absolute URL, as they are written. All are empty if it is none.
struct Url {
  explicit Url(std::string_view text);

  std::string scheme;
  std::string host;
  std::string port;
  std::string path;
  bool has_more = false;  // A user, a query or a fragment.
};

using Sink = std::function<void(std::string_view)>;

struct Response {
  std::string type;
  std::string body;
  int status = 200;
  std::string headers;  // Further lines, each ending in CRLF. Never text from a request.

  // Takes the place of a body that is too large for memory. It runs after its handler has
  // returned, on a thread that may wait. If it throws, the response is cut short.
  std::function<void(const Sink&)> stream;
  std::optional<std::uintmax_t> stream_size;

  // Its CGI headers, and then its body or its stream.
  void write(const Sink& sink) const;
};

using Deliver = std::function<void(const Response&)>;

}  // namespace allot::http
