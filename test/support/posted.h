#pragma once

#include <future>
#include <string>

#include "server/instance.h"

namespace allot::test {

// A request that is handed over as a FastCGI server does it.
struct Posted {
  Posted(server::Instance& server, std::string text, http::Form given = {})
      : variables(std::move(given)), unread(std::move(text)) {
    server.router.respond(exchange, [this](const http::Response& whole) {
      response = whole;
      answer.set_value(whole.body);
    });
  }

  http::Form variables;
  std::string unread;
  http::Exchange exchange{.variable = [this](const char* name) -> const char* {
                            const auto found = variables.find(name);
                            return found == variables.end() ? nullptr : found->second.c_str();
                          },
                          .read =
                              [this](std::span<char> to) {
                                const std::size_t size = unread.copy(to.data(), to.size());
                                unread.erase(0, size);
                                return size;
                              }};
  http::Response response;  // Once `reply` is ready.
  std::promise<std::string> answer;
  std::future<std::string> reply = answer.get_future();
};

// The whole response to a request with these CGI variables.
inline http::Response respond(server::Instance& server, http::Form variables,
                              std::string body = "") {
  Posted posted(server, std::move(body), std::move(variables));
  std::ignore = posted.reply.get();
  return posted.response;
}

// The reply to a scheduler request.
inline std::string reply_from(server::Instance& server, std::string request) {
  return respond(server, {{"REMOTE_ADDR", "198.51.100.7"}}, std::move(request)).body;
}

}  // namespace allot::test
