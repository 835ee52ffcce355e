// The private nginx with an https URL. curl and the client take "*.localhost" for loopback.
#include <cstdlib>

#include "support/admin.h"
#include "support/servers/authority.h"

namespace allot::test {
namespace {

struct SecureAdmin : Admin {
  [[nodiscard]] Run curl(std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(), {"curl", "-sS", "--noproxy", "*", "--cacert", trusted});
    return run({arguments});
  }

  // The certificates that a new connection is shown.
  [[nodiscard]] std::string shown() const {
    return curl({"-o", "/dev/null", "-w", "%{certs}", url}).output;
  }

  [[nodiscard]] bool shows(const fs::path& file) const {
    const std::string pem = read_file(file);
    return pem.size() > 300 && contains(shown(), pem.substr(0, 300));
  }

  [[nodiscard]] std::string keeper_log() const {
    return read_file(config::log_directory(folder()) / "keeper.log");
  }

  const std::string host = "lab.localhost";
  const int port = stack::free_port();
  const std::string url = fmt::format("https://{}:{}/", host, port);
  const ScratchFolder outside;
  const fs::path trusted = outside.path() / "ca-bundle.crt";
};

// As the Manager does it, the client itself makes the account. Returns once it is attached.
Process join_with_real_client(const fs::path& folder, const std::string& url) {
  for (const char* file : {"cc_config.xml", "global_prefs_override.xml"})
    fs::copy(fs::path(ALLOT_SOURCE_DIR) / "tools/demo" / file, folder);
  Process client({.arguments = {"boinc", "--dir", folder, "--no_info_fetch",
                                "--gui_rpc_unix_domain", "--allow_multiple_clients"},
                  .output = folder / "log",
                  .inherits_environment = false});
  const auto ask = [&](std::vector<std::string> words) {
    words.insert(words.begin(), {"boinccmd", "--unix_domain"});
    return run({words, folder});
  };
  client.await([&] { return ask({"--get_cc_status"}).status == 0; });
  const std::string answer =
      ask({"--create_account", url, "ann@example.org", "secret", "Ann"}).output;
  REQUIRE_THAT(answer, Has("account key: "));
  REQUIRE(
      ask({"--project_attach", url, std::string(trim(after(answer, "account key: ")))}).status ==
      0);
  return client;
}

TEST_CASE_METHOD(SecureAdmin, "a real client works over HTTPS, and a renewal drops no request",
                 "[acme]") {
  const Authority authority;
  write_file(trusted, authority.root());
  init_on_shared_database(url, {"--acme-server", authority.directory_url()});
  configure(fmt::format("<allot_http_port>{}</allot_http_port>", authority.challenge_port));
  setenv("NO_PROXY", "*", 1);
  fails({"up"}, "no certificate was issued");  // lego does not know this authority yet.
  setenv("LEGO_CA_CERTIFICATES", authority.own_certificate().c_str(), 1);
  succeeds({"up"});
  const fs::path issued = folder() / "acme/certificates" / host;
  const fs::path issued_file = issued.string() + ".crt";
  REQUIRE(shows(issued_file));
  CHECK(curl({"-o", "/dev/null", "-w", "%{http_code} %{redirect_url}",
              fmt::format("http://{}:{}/a?b", host, authority.challenge_port)})
            .output == "308 " + url + "a?b");
  if (!stack::try_port("::1", 0)) CHECK_THAT(curl({"--ipv6", url}).output, Has("<scheduler>"));

  write_file(folder() / "inputs/a", "12\n");
  succeeds({"app", "add", "factor", "/usr/bin/factor"});
  succeeds(
      {"submit", "factor", "--each", "inputs", "--batch", "b", "--quorum", "1", "--runtime", "1s"});
  const Process client = join_with_real_client(outside.path(), url);

  // The certificate is made to have a day left of its 90, and the authority is asked again.
  // Meanwhile one request stays in flight, and others keep coming.
  const std::string first = read_file(issued_file);
  write_self_signed(outside.path() / "old", host, -89, 1);
  const std::string old = read_file(outside.path() / "old.crt");
  write_file(outside.path() / "both", read_file(trusted) + old);
  fs::rename(outside.path() / "both", trusted);
  Pipe body;
  Process slow({.arguments = {"curl", "-sS", "-v", "--noproxy", "*", "--cacert", trusted, "-X",
                              "POST", "-T", "-", url + "cgi-bin/cgi"},
                .output = outside.path() / "slow",
                .input = body.reading.get()});
  slow.await([&] { return contains(read_file(outside.path() / "slow"), "100 Continue"); });
  write_file(issued.string() + ".key", read_file(outside.path() / "old.key"));
  write_file(issued_file, old);
  std::string failures;
  CHECK(eventually([&] {
    const Run result = curl({"--fail", "-o", "/dev/null", url + "cgi-bin/cgi"});
    if (result.status != 0) failures += result.output;
    const std::string now = read_file(issued_file);
    return now != old && now != first && shows(issued_file);
  }));
  CHECK(failures.empty());
  body.writing = Descriptor();
  CHECK(slow.wait() == 0);
  CHECK_THAT(read_file(outside.path() / "slow"), Has("<scheduler_reply>"));

  const Run collected = allot({"collect", "b", "outputs", "--timeout", "4m"});
  INFO(collected.output << keeper_log() << read_file(outside.path() / "log"));
  CHECK(read_file(folder() / "outputs/a/stdout") == "12: 2 2 3\n");
}

TEST_CASE_METHOD(SecureAdmin, "the admin's certificate is served, and so is a sound replacement",
                 "[https]") {
  const fs::path& place = outside.path();
  for (const char* name : {"a \"$cert", "next"}) write_self_signed(place / name, host);
  const fs::path certificate = place / "a \"$cert.crt";
  const fs::path key = place / "a \"$cert.key";
  write_file(trusted, read_file(certificate) + read_file(place / "next.crt"));
  init_on_shared_database(url, {"--cert", certificate, "--key", key});
  succeeds({"up"});
  REQUIRE(shows(certificate));
  const std::string password = config::load_project(folder()).options.status_password;
  CHECK_THAT(curl({"-u", "admin:" + password, url + "cgi-bin/cgi/metrics"}).output, Has("allot_"));

  const std::string before = shown();
  write_file(certificate, read_file(place / "next.crt"));
  REQUIRE(eventually([&] { return contains(keeper_log(), "is not the key of"); }));
  CHECK(eventually([&] { return contains(allot({"check"}).output, "is not the key of"); }));
  crash("nginx");
  CHECK(eventually([&] { return contains(keeper_log(), "nginx has ended") && shown() == before; }));

  write_file(key, read_file(place / "next.key"));
  CHECK(eventually([&] { return shows(certificate) && allot({"check"}).status == 0; }));

  write_self_signed(place / "a \"$cert", host, -360, 5);
  CHECK(eventually([&] { return contains(allot({"check"}).output, "; replace "); }));
}

TEST_CASE_METHOD(SecureAdmin, "a certificate in the project's folder moves with it", "[https]") {
  write_self_signed(folder() / "ours", host);
  write_file(trusted, read_file(folder() / "ours.crt"));
  init_on_shared_database(url, {"--cert", "ours.crt", "--key", folder() / "ours.key"});
  const fs::path elsewhere = folder().parent_path() / "elsewhere";
  fs::rename(folder(), elsewhere);
  move_to(elsewhere);

  succeeds({"up"});
  CHECK(shows(trusted));
}

TEST_CASE_METHOD(SecureAdmin, "init refuses what cannot give a certificate", "[https]") {
  const fs::path& place = outside.path();
  write_self_signed(place / "ours", host);
  write_self_signed(place / "other", "other.localhost");
  const auto refuses = [&](const char* certificate, const char* key, const std::string& message) {
    fails({"init", "--url", url, "--cert", place / certificate, "--key", place / key}, message);
  };
  write_file(place / "cut.crt",
             read_file(place / "ours.crt") + read_file(place / "other.crt").substr(0, 200));

  refuses("missing.crt", "ours.key", "cannot read");
  refuses("ours.key", "ours.crt", "ours.key holds no certificate");
  refuses("ours.crt", "ours.crt", "holds no private key");
  refuses("cut.crt", "ours.key", "cut short");
  refuses("ours.crt", "other.key", "is not the key of");
  refuses("other.crt", "other.key", "is not a certificate for lab.localhost");
  fails({"init", "--url", url}, "give --cert and --key");
  fails({"init", "--url", "http://127.0.0.1/", "--email", "a@example.org"}, "for an https URL");
  fails({"init", "--url", "https://127.0.0.1/", "--acme-server", "https://127.0.0.1:1/"},
        "give --cert");
  fails({"init", "--url", url, "--acme-server", "127.0.0.1:1"}, "needs the URL of a directory");
  fails({"init", "--url", url, "--acme-server", "https://127.0.0.1:1/", "--email", "nobody"},
        "is not an e-mail address");
  CHECK(fs::is_empty(folder()));

  CHECK_THAT(succeeds({"init", "--url", "https://lab.example.org/"}),
             Has("letsencrypt.org") && Has("accepts that authority's terms"));
  CHECK(config::load_project(folder()).options.web_server == "private");
}

}  // namespace
}  // namespace allot::test
