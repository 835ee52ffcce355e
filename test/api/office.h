// A project with two submitters, whose calls to the API are made in this process.
#pragma once

#include "api/endpoints.h"
#include "base/text.h"
#include "support/catch.h"
#include "support/researcher.h"

namespace allot::test {

struct ApiReply {
  int status = 0;
  std::string text;
  std::string headers;

  [[nodiscard]] nlohmann::json json() const { return nlohmann::json::parse(text); }
  [[nodiscard]] std::string error() const { return status < 300 ? "" : json()["error"]["type"]; }
};

struct Office : Researcher {
  // A key, and where its requests come from.
  struct Person {
    Office& office;
    std::string key;
    std::string address = "127.0.0.1";

    [[nodiscard]] ApiReply send(const std::string& method, const std::string& path,
                                const std::string& body = "", const std::string& range = "") const {
      const http::Response response =
          respond(office.server,
                  {{"REQUEST_METHOD", method},
                   {"REQUEST_URI", "/example/api/v1/" + path},
                   {"QUERY_STRING", std::string(after(path, "?"))},
                   {"REMOTE_ADDR", address},
                   {"HTTP_RANGE", range},
                   {"HTTP_AUTHORIZATION", key.empty() ? "" : "Bearer " + key}},
                  body);
      ApiReply reply{response.status, response.body, response.headers};
      if (response.stream) response.stream([&](std::string_view bytes) { reply.text += bytes; });
      return reply;
    }

    // These require that it succeeds.
    [[nodiscard]] Json get(const std::string& path) const { return taken(send("GET", path)); }
    Json post(const std::string& path, const Json& body) const {  // NOLINT(modernize-use-nodiscard)
      return taken(send("POST", path, body.dump()));
    }

    [[nodiscard]] ApiReply submit(const Json& body) const {
      return send("POST", "batches", body.dump());
    }

    // Sends it, and returns it as an input.
    [[nodiscard]] Json input(const std::string& name, const std::string& content) const {
      return {{"name", name}, {"sha256", post("files", {{"contents", {content}}})["sha256"][0]}};
    }

    [[nodiscard]] bool lacks(const std::string& content) const {
      return !post("files/query", {{"sha256", {sha256_hex(content)}}})["missing"].empty();
    }

    static Json taken(const ApiReply& reply) {
      INFO(reply.text);
      REQUIRE(reply.status == 200);
      return reply.json();
    }
  };

  Person submitter(const std::string& name) {
    Person person{*this, std::string(trim(types(fmt::format("user add {}@example.org", name))))};
    types(fmt::format("user allow {}@example.org", name));
    return person;
  }

  server::Instance server{folder(), rpc::Lifetime::many_requests};
  Person ann = submitter("ann");  // User 1.
  Person bob = submitter("bob");
};

}  // namespace allot::test
