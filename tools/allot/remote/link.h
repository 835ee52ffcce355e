// Calls to a server's API, over one connection that is kept.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <span>
#include <stdexcept>

#include "api/endpoints.h"
#include "remote/login.h"

namespace allot::remote {

// A refusal by the server throws project::SubmitError, and any other failure std::runtime_error.
class Link {
 public:
  // What a call carries in place of JSON.
  struct Transfer {
    std::function<std::size_t(std::span<char>)> source;  // Gives `length` bytes.
    std::uintmax_t length = 0;
    http::Sink sink;  // Gets the file's bytes after the first `from`.
    std::uintmax_t from = 0;
  };

  explicit Link(Login login);

  [[nodiscard]] const Login& login() const { return login_; }

  // It is repeated as persist() says, which every call can be without harm.
  api::Json ask(const api::Call& call);

  // One attempt, to be made inside persist().
  api::Json send(const api::Call& call, const Transfer& transfer);

  // Runs `attempt` again while the server is busy, or has answered before and cannot be reached
  // now. It gives up after five minutes without progress.
  void persist(const std::function<void()>& attempt);

 private:
  struct Interruption : std::runtime_error {
    using std::runtime_error::runtime_error;
  };

  [[noreturn]] void fail(int status, const std::string& reply);

  Login login_;
  std::shared_ptr<void> handle_;
  bool has_answered_ = false;
  std::chrono::steady_clock::time_point progress_at_;
};

}  // namespace allot::remote
