// Peers that are slow, and requests that are huge.
#include <fcntl.h>
#include <sys/socket.h>

#include "base/text.h"
#include "fleet/fastcgi_client.h"
#include "support/catch.h"
#include "support/servers/scheduler_process.h"
#include "support/servers/web.h"

namespace allot::test {
namespace {

TEST_CASE_METHOD(LiveProject, "slow and idle connections hold up no other, however many",
                 "[connections]") {
  add_version();
  submit(2);
  raise_descriptor_limit();
  const FastCgiServer server(*this);
  const std::string records = fleet::fastcgi_post(new_computer().request());
  std::vector<Descriptor> peers;
  const auto dawdle = [&](std::size_t bytes) {
    peers.push_back(stack::connect_to(server.listener.port));
    REQUIRE(stack::send_all(peers.back().get(), records.substr(0, bytes)));
  };
  // They stop before a request, in its first header, in its variables and in its body.
  for (int i = 0; i < 400; ++i) {
    for (const std::size_t bytes : {0U, 3U, 30U, 500U}) dawdle(bytes);
  }
  REQUIRE(eventually([&] { return server.process.thread_count() > 1000; }));
  dawdle(500);

  const fleet::FastCgiCall quick(server.listener.port, new_computer().request());
  CHECK(fleet::Reply(quick.response()).tasks().size() == 1);

  // That did not have to wait for them to time out: the latest can still finish.
  REQUIRE(stack::send_all(peers.back().get(), records.substr(500)));
  CHECK(fleet::Reply(fleet::fastcgi_response(peers.back().get())).tasks().size() == 1);
  char byte = 0;
  CHECK(recv(peers[1].get(), &byte, 1, MSG_DONTWAIT) == 0);  // The oldest was cut off.

  peers.clear();
  CHECK(eventually([&] { return server.process.thread_count() < 100; }));
}

TEST_CASE_METHOD(LiveProject, "a large request that never ends gives way to one that does",
                 "[connections]") {
  add_version();
  submit(2);
  const FastCgiServer server(*this);
  const std::string records = fleet::fastcgi_post(std::string(64U << 20U, ' '));
  std::vector<Descriptor> peers;
  for (const std::size_t bytes : {63U << 20U, 50U << 20U}) {
    peers.push_back(stack::connect_to(server.listener.port));
    REQUIRE(stack::send_all(peers.back().get(), std::string_view(records).substr(0, bytes)));
  }

  const fleet::FastCgiCall large(server.listener.port,
                                 new_computer().request() + std::string(30U << 20U, ' '));

  CHECK(fleet::Reply(large.response()).tasks().size() == 1);
  CHECK_THAT(fleet::Reply(fleet::fastcgi_response(peers[0].get())).messages(), Has("busy"));
}

TEST_CASE("the last line of a repeated X-Forwarded-For is the proxy's", "[connections]") {
  Site site(GENERATE(Front::nginx, Front::apache_cgi));
  site.project().configure("<allot_trusted_proxy>127.0.0.1</allot_trusted_proxy>");

  std::ignore =
      site.post(site.project().new_computer().request(),
                {"-H", "X-Forwarded-For: 198.51.100.6", "-H", "X-Forwarded-For: 192.0.2.9"});

  CHECK(site.project().query<std::string>("SELECT external_ip_addr FROM host") == "192.0.2.9");
}

TEST_CASE_METHOD(LiveProject, "with 1 GB, huge requests are refused and 5,000 reports are served",
                 "[connections]") {
  const std::vector<std::string> capped{"prlimit", "--as=1000000000"};
  const FastCgiServer server(*this, capped);
  const bool as_cgi = GENERATE(false, true);
  const auto ask = [&](const std::string& body) {
    if (!as_cgi) return fleet::Reply(fleet::FastCgiCall(server.listener.port, body).response());
    write_file(folder() / "request", body);
    const Descriptor input(open((folder() / "request").c_str(), O_RDONLY | O_CLOEXEC));
    return fleet::Reply(run({.arguments = FastCgiServer::with_scheduler(capped),
                             .directory = folder(),
                             .input = input.get()})
                            .output);
  };
  add_version();
  submit(5000);
  fleet::Computer computer = new_computer();
  call(computer);
  execute("UPDATE result SET server_state = 4, hostid = 1, userid = 1");

  std::string body = "<scheduler_request>";
  for (int i = 0; i < 300'000; ++i) body += "<a>";
  CHECK_THAT(ask(body).messages(), Has("nested more than 64 deep"));
  body.resize(270'000'000, ' ');
  CHECK_THAT(ask(body).messages(), Has("max_tasks_reported"));

  for (int i = 1; i <= 5000; ++i)
    computer.finished.push_back({fmt::format("job_{}_0", i), 0, 1, std::string(12'000, '\'')});
  CHECK(ask(computer.request()).acknowledged().size() == 5000);
  CHECK(query("SELECT COUNT(*) FROM result WHERE LENGTH(stderr_out) > 12000") == 5000);
}

}  // namespace
}  // namespace allot::test
