#include <random>
#include <sstream>

#include "base/subprocess.h"
#include "base/text.h"
#include "project/files/storage.h"
#include "project/init.h"
#include "project/results/templates.h"
#include "support/catch.h"
#include "support/uploading.h"

namespace allot::test {
namespace {

using UploadStatus = project::UploadReply::Status;

config::Project project_without_database(const fs::path& folder) {
  project::create_folder(folder, project::MasterUrl("http://127.0.0.1/"), "Test", 1);
  return config::load_project(folder);
}

// With leave to upload one file of 200,000 bytes.
struct Uploader {
  ScratchFolder scratch;
  config::Project home = project_without_database(scratch.path() / "project");
  std::string text = project::ResultWriter(home).write({{"out"}, Bytes{200'000}}, "job_0");
  xml::Document document{text};
  xml::Element info = document.top()["file_info"];
  fs::path path = project::upload_path(home, info["name"].text());
};

TEST_CASE_METHOD(Uploader, "an upload that is cut off anywhere resumes to the same bytes",
                 "[uploads]") {
  std::mt19937_64 rng(GENERATE(range(0U, 8U)));
  std::string content = "<data>\n</name>";
  while (content.size() < 200'000) content += static_cast<char>(rng());

  std::size_t stored = 0;
  for (int cut = 0; cut < 4; ++cut) {
    const std::string request = upload_request(info, content, stored);
    REQUIRE(post_upload(home, request.substr(0, rng() % request.size())).status ==
            UploadStatus::try_later);
    stored = post_upload(home, "<get_file_size>" + info["name"].text() + "</get_file_size>\n").size;
  }
  CHECK(stored > 0);
  CHECK(post_upload(home, upload_request(info, content, stored)).status == UploadStatus::done);
  CHECK((read_file(path) == content));
}

TEST_CASE_METHOD(Uploader, "a repeated upload leaves alone the one that has just finished",
                 "[uploads]") {
  const std::string request = upload_request(info, "whole");
  std::istringstream second(request);
  const auto read = [&](std::span<char> to) {
    return static_cast<std::size_t>(second.read(to.data(), std::ssize(to)).gcount());
  };
  const auto overtaken = [&](const std::string&) {
    REQUIRE(post_upload(home, request).status == UploadStatus::done);
    return db::UploadNeed::awaited;
  };

  CHECK(project::receive_upload(home, read, overtaken).status == UploadStatus::try_later);
  CHECK(read_file(path) == "whole");
}

TEST_CASE_METHOD(Uploader, "an upload must keep to its signed name and limit", "[uploads]") {
  std::string request = upload_request(info, std::string(200'001, 'x'));
  SECTION("too long") {}
  SECTION("with a raised limit") { request = replace_all(request, ">200000<", ">900000<"); }
  SECTION("under another name") {
    request = replace_all(upload_request(info, "x"), "job_0", "job_1");
  }
  SECTION("of no size") { request = replace_all(request, ">200001<", ">-1<"); }

  CHECK(post_upload(home, request).status == UploadStatus::give_up);
  CHECK(fs::is_empty(home.directory / "upload"));
}

TEST_CASE_METHOD(Uploader, "a fault of the server's makes the client try later", "[uploads]") {
  SECTION("stop_upload") { write_file(home.directory / "stop_upload", ""); }
  SECTION("a missing key") { fs::remove(home.key_file("upload_public")); }
  SECTION("a folder that cannot be made") { write_file(path.parent_path(), ""); }

  CHECK(post_upload(home, upload_request(info, "x")).status == UploadStatus::try_later);
}

TEST_CASE_METHOD(Uploader, "no name leads out of the upload folder", "[uploads]") {
  home.options.ignore_upload_certificates = true;
  home.options.fanout = GENERATE(0, 1024);
  const std::string config = read_file(home.directory / "config.xml");
  const auto files_outside = [&] {
    return std::ranges::count_if(
        fs::recursive_directory_iterator(scratch.path()), [&](const auto& entry) {
          return !entry.path().native().starts_with((home.directory / "upload/").native());
        });
  };
  const auto before = files_outside();
  const std::vector<std::string> pieces{"..",
                                        "../",
                                        ".",
                                        "a/",
                                        "\\",
                                        "%2f",
                                        "&#47;",
                                        "a",
                                        " ",
                                        "\n",
                                        "config.xml",
                                        std::string(1, '\0'),
                                        std::string(130, 'n'),
                                        scratch.path() / "b"};
  std::mt19937_64 rng(1);
  int taken = 0;
  for (int i = 0; i < 600; ++i) {
    std::string name;
    for (auto count = rng() % 4; count > 0; --count) name += pieces[rng() % pieces.size()];
    if (post_upload(home, "<name>" + name + "</name><nbytes>1</nbytes><data>\nx").status ==
        UploadStatus::done)
      ++taken;
  }
  CHECK(taken > 30);
  CHECK(files_outside() == before);
  CHECK(read_file(home.directory / "config.xml") == config);
  CHECK(post_upload(home, "<get_file_size>../config.xml</get_file_size>").status ==
        UploadStatus::give_up);
}

TEST_CASE_METHOD(Uploader, "files lie in the stock hashed folders", "[uploads]") {
  // The MD5 of "abc" starts 900150983c, and 0x0015098 is 0x98 modulo 1024.
  CHECK(project::hashed_name(home, "abc") == "98/abc");
}

}  // namespace
}  // namespace allot::test
