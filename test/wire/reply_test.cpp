#include "wire/reply.h"

#include "base/text.h"
#include "support/cards.h"
#include "support/catch.h"
#include "support/scenario.h"

namespace allot::test {
namespace {

std::string reply_with(const Message& message, int client) {
  const Request request{.client_version = client};
  return wire::write_reply({.messages = {message}}, &request);
}

TEST_CASE("a reply has one element to a line, and no line too long for a 6.9 client", "[wire]") {
  Scenario scenario;
  const VersionId version = scenario.add_version("cuda_fermi").id;
  scenario.add_jobs(3);
  scenario.computer.client = {6, 9, 0};
  Card cards = nvidia();
  cards.count = 2;
  scenario.computer.gpus_xml = cards.xml();
  scenario.weak_cards = {{first_app, version, 1, 10, 20}};

  const fleet::Reply reply = scenario.decide().reply;

  REQUIRE(reply.is_whole());
  CHECK(reply.tasks().size() == 1);
  CHECK(reply["message"].attribute("priority") == "high");
  CHECK_THAT(reply.messages(), Has("<exclude_gpu>"));
  const Pattern one_element("^(<[^<>]+>|<[^<>]+>[^<>]*</[a-z_]+>)$");
  for (const std::string_view line : split(reply.text(), "\n")) {
    INFO(line);
    CHECK((line.size() < 255 && one_element.found_in(std::string(line))));
  }
}

TEST_CASE("a message stays text in the reply and in the client's HTML notice", "[wire]") {
  const fleet::Reply reply(reply_with({"</message><project_is_down/>\nR&D", true}, 72005));

  CHECK_FALSE(reply["project_is_down"]);
  CHECK(reply["message"].attribute("priority") == "notice");
  CHECK(reply["message"].text() == "&lt;/message&gt;&lt;project_is_down/&gt; R&D");
}

TEST_CASE("a message that would overflow the client's buffer is divided", "[wire]") {
  std::string text;
  for (int i = 0; i < 300; ++i) text += "words ";
  const fleet::Reply reply(reply_with({text + std::string(500, '<')}, 80200));

  CHECK(reply.all("message").size() == 3);
  for (const std::string_view line : split(reply.text(), "\n")) CHECK(line.size() < 1023 + 34);
}

TEST_CASE("a stored document is sent whole, however it is laid out", "[wire]") {
  Scenario scenario;
  scenario.add_version().xml = GENERATE(
      "<file_info>\n<name>f</name>\n</file_info>\n<app_version>\n<is_wrapper/>\n</app_version>\n",
      "<file_info><name>f</name></file_info><app_version><is_wrapper/></app_version>",
      "<app_version>\r\n<is_wrapper/>\r\n</app_version><file_info><name>f</name></file_info>");
  scenario.add_jobs(1);

  const fleet::Reply reply = scenario.decide().reply;

  CHECK(reply["file_info"]["name"].text() == "f");
  CHECK(reply["app_version"]["is_wrapper"]);
  CHECK(reply["app_version"]["platform"].text() == linux_64);
}

}  // namespace
}  // namespace allot::test
