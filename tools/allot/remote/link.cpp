#include "remote/link.h"

#include <algorithm>
#include <array>
#include <exception>
#include <thread>

#include <curl/curl.h>

#include "base/text.h"
#include "cli/progress.h"

namespace allot::remote {
namespace {

using SteadyClock = std::chrono::steady_clock;

constexpr std::chrono::minutes patience{5};

// libcurl's calls back into one attempt. An exception must not pass through the library.
struct Attempt {
  CURL* handle;
  const Link::Transfer& transfer;
  SteadyClock::time_point& progress_at;
  std::string reply;
  std::exception_ptr failure;

  [[nodiscard]] int status() const {
    long code = 0;  // NOLINT(google-runtime-int)
    curl_easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &code);
    return static_cast<int>(code);
  }

  [[nodiscard]] bool is_as_wanted() const { return status() == (transfer.from > 0 ? 206 : 200); }

  static std::size_t take(char* bytes, std::size_t /*one*/, std::size_t size, void* attempt) {
    auto& self = *static_cast<Attempt*>(attempt);
    try {
      if (self.transfer.sink && self.is_as_wanted()) {
        self.transfer.sink({bytes, size});
        self.progress_at = SteadyClock::now();
      } else {
        if (self.transfer.sink && self.status() == 200)
          throw std::runtime_error("the server cannot resume this transfer");
        self.reply.append(bytes, size);
      }
      return size;
    } catch (...) {
      self.failure = std::current_exception();
      return 0;
    }
  }

  static std::size_t give(char* bytes, std::size_t /*one*/, std::size_t size, void* attempt) {
    auto& self = *static_cast<Attempt*>(attempt);
    try {
      return self.transfer.source({bytes, size});
    } catch (...) {
      self.failure = std::current_exception();
      return CURL_READFUNC_ABORT;
    }
  }
};

// No redirection is followed, so the key goes to no other address.
void set_common_options(CURL* handle, const Login& login, const api::Call& call) {
  const std::string url = fmt::format("{}{}{}", login.url, api::folder, api::address_of(call));
  const std::string method(api::endpoint_of(call.operation).method);
  curl_easy_setopt(handle, CURLOPT_URL, url.c_str());
  curl_easy_setopt(handle, CURLOPT_CUSTOMREQUEST, method.c_str());
  curl_easy_setopt(handle, CURLOPT_PATH_AS_IS, 1L);
  curl_easy_setopt(handle, CURLOPT_USERAGENT, "allot/" ALLOT_VERSION);
  curl_easy_setopt(handle, CURLOPT_CONNECTTIMEOUT, 30L);
  curl_easy_setopt(handle, CURLOPT_TCP_KEEPALIVE, 1L);
  // The server is silent while it works, which for a large submission or deletion takes long.
  curl_easy_setopt(handle, CURLOPT_LOW_SPEED_LIMIT, 1L);
  curl_easy_setopt(handle, CURLOPT_LOW_SPEED_TIME,
                   method == "GET" || method == "PUT" ? 300L : 3600L);
  if (!login.url.starts_with("https:")) curl_easy_setopt(handle, CURLOPT_NOPROXY, "*");
  if (login.authorities.empty()) return;
  curl_easy_setopt(handle, CURLOPT_CAINFO, login.authorities.c_str());
  curl_easy_setopt(handle, CURLOPT_CAPATH, nullptr);
}

}  // namespace

Link::Link(Login login) : login_(std::move(login)), handle_(curl_easy_init(), curl_easy_cleanup) {
  if (!handle_) throw std::runtime_error("libcurl cannot start");
}

api::Json Link::ask(const api::Call& call) {
  api::Json reply;
  persist([&] { reply = send(call, {}); });
  return reply;
}

api::Json Link::send(const api::Call& call, const Transfer& transfer) {
  CURL* handle = handle_.get();
  curl_easy_reset(handle);
  set_common_options(handle, login_, call);
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers(nullptr, curl_slist_free_all);
  for (const std::string& line :
       {"Authorization: Bearer " + login_.key, std::string("Expect:"),
        fmt::format("Content-Type: application/{}", transfer.source ? "octet-stream" : "json"),
        transfer.from > 0 ? fmt::format("Range: bytes={}-", transfer.from) : "Range:"})
    headers.reset(curl_slist_append(headers.release(), line.c_str()));
  Attempt attempt{handle, transfer, progress_at_};
  std::array<char, CURL_ERROR_SIZE> why{};
  curl_easy_setopt(handle, CURLOPT_HTTPHEADER, headers.get());
  curl_easy_setopt(handle, CURLOPT_ERRORBUFFER, why.data());
  curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, Attempt::take);
  curl_easy_setopt(handle, CURLOPT_WRITEDATA, &attempt);
  const std::string body = call.body.is_null() ? "" : api::to_wire(call.body);
  if (transfer.source) {
    curl_easy_setopt(handle, CURLOPT_UPLOAD, 1L);
    curl_easy_setopt(handle, CURLOPT_INFILESIZE_LARGE, static_cast<curl_off_t>(transfer.length));
    curl_easy_setopt(handle, CURLOPT_READFUNCTION, Attempt::give);
    curl_easy_setopt(handle, CURLOPT_READDATA, &attempt);
  } else if (!body.empty()) {
    curl_easy_setopt(handle, CURLOPT_POSTFIELDS, body.c_str());
  }

  const CURLcode code = curl_easy_perform(handle);
  curl_easy_setopt(handle, CURLOPT_ERRORBUFFER, nullptr);
  if (attempt.failure) std::rethrow_exception(attempt.failure);
  if (code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE) {
    throw std::runtime_error(fmt::format(
        "{} is not to be trusted: {}. If the project has a certificate of its own, name that file "
        "with `allot login --ca-file` or ALLOT_CA_FILE",
        login_.url, why.data()));
  }
  if (code != CURLE_OK)
    throw Interruption(fmt::format("cannot reach {}: {}", login_.url,
                                   why[0] != 0 ? why.data() : curl_easy_strerror(code)));
  if (!attempt.is_as_wanted()) fail(attempt.status(), attempt.reply);
  if (!transfer.sink && !attempt.reply.starts_with('{')) fail(200, "");
  has_answered_ = true;
  // Asking where a transfer stands is no progress, or a transfer that always fails would never end.
  if (call.operation != api::Operation::query_files) progress_at_ = SteadyClock::now();
  return transfer.sink ? api::Json() : api::from_wire(attempt.reply, api::Message::reply);
}

void Link::fail(int status, const std::string& reply) {
  const api::Json json = api::Json::parse(head(reply, 10'000), nullptr, false);
  if (json.is_object() && json.contains("error") && json["error"].is_object()) {
    has_answered_ = true;
    const std::string message = printable(json["error"].value("message", ""));
    const auto type = std::ranges::find(api::error_types(), json["error"].value("type", ""),
                                        &api::ErrorType::name);
    if (type == api::error_types().end()) throw std::runtime_error(message);
    if (type->kind == project::SubmitError::Kind::busy) throw Interruption(message);
    throw project::SubmitError(type->kind, message);
  }
  if (status / 100 == 3)
    throw std::runtime_error(
        fmt::format("{} leads to another address, where your key is not sent; give the project's "
                    "own URL, with https://",
                    login_.url));
  if (status >= 502 && status <= 504)
    throw Interruption(fmt::format("the project at {} is down", login_.url));
  throw std::runtime_error(
      fmt::format("{}{} answers with status {}, and not as Allot does; is that the project's URL?",
                  login_.url, api::folder, status));
}

void Link::persist(const std::function<void()>& attempt) {
  std::optional<SteadyClock::time_point> failed_at;
  for (std::chrono::milliseconds pause{250};;
       pause = std::min(2 * pause, std::chrono::milliseconds{8000})) {
    try {
      attempt();
      return;
    } catch (const Interruption& interruption) {
      const auto now = SteadyClock::now();
      if (!has_answered_ || (failed_at && now > std::max(*failed_at, progress_at_) + patience))
        throw;
      if (!failed_at)
        fmt::print(stderr, "{}{}; trying again\n", cli::ProgressBar::is_visible() ? "\r\033[K" : "",
                   interruption.what());
      failed_at = failed_at.value_or(now);
      std::this_thread::sleep_for(pause);
    }
  }
}

}  // namespace allot::remote
