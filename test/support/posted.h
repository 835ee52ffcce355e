#pragma once

#include <future>
#include <string>

#include "rpc/handler.h"

namespace allot::test {

// A request that is handed over as a FastCGI server does it.
struct Posted {
  Posted(rpc::Handler& scheduler, std::string text, http::Form given = {})
      : variables(std::move(given)), unread(std::move(text)) {
    scheduler.respond(exchange,
                      [this](const http::Response& response) { answer.set_value(response.body); });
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
  std::promise<std::string> answer;
  std::future<std::string> reply = answer.get_future();
};

}  // namespace allot::test
