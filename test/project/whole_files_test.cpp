// An upload is whole before it counts, never changes afterwards, and leaves the disk its reserve.
#include <fstream>

#include "base/text.h"
#include "project/files/storage.h"
#include "support/catch.h"
#include "support/workshop.h"

namespace allot::test {
namespace {

using UploadState = project::UploadReply::Status;

std::string cut_short(const std::string& request, std::size_t missing) {
  return request.substr(0, request.size() - missing);
}

TEST_CASE_METHOD(Workshop, "an upload that is held open cannot add to a validated answer",
                 "[whole_files]") {
  add_jobs(1);
  run_jobs("right");
  Volunteer forger = take_jobs("right");
  std::string request = fleet::upload_request(forger.output(), "rightforged!", 5);
  const auto read = [&](std::span<char> to) {
    if (request == "forged!") {
      report(forger, "right");
      settle();
    }
    const std::size_t size = request.copy(to.data(), request.size() > 7 ? request.size() - 7 : 7);
    request.erase(0, size);
    return size;
  };
  CHECK(project::receive_upload(files(), read, [](const std::string&) {
          return db::UploadNeed::awaited;
        }).status == UploadState::give_up);

  types("collect b out --timeout 0");
  CHECK(read_file(folder() / "out/0/out") == "right");
}

TEST_CASE_METHOD(Workshop,
                 "a file that another upload handler holds open is sealed before it is judged",
                 "[whole_files]") {
  add_jobs(1);
  Volunteer forger = take_jobs("");
  const fs::path path = project::upload_path(files(), forger.output().name);
  write_file(path, "right");
  std::ofstream still_open(path, std::ios::app);
  report(forger, "right");
  run_jobs("right");
  settle();
  still_open << "forged!" << std::flush;

  CHECK(fates() == "11 11");
  CHECK(read_file(folder() / "results/b/b_0/out") == "right");
}

TEST_CASE_METHOD(Workshop, "a part of a file is no answer, whatever the report says",
                 "[whole_files]") {
  types("submit app --batch b --quorum 1 --output out");
  Volunteer host = take_jobs("");
  SECTION("cut off on its way to us") {
    CHECK(upload(cut_short(fleet::upload_request(host.output(), "0123456789"), 6)).status ==
          UploadState::try_later);
    CHECK(upload(fleet::size_request(host.output().name)).size == 4);
  }
  SECTION("or to the stock handler") {
    write_file(project::upload_path(files(), host.output().name), "0123");
  }
  SECTION("or whole, and not the file that was reported") {
    upload(fleet::upload_request(host.output(), "9876543210"));
  }
  report(host, "0123456789");
  settle();
  CHECK(fates() == "62 00");

  run_jobs("0123456789");
  settle();
  CHECK(read_file(folder() / "results/b/b/out") == "0123456789");
  CHECK(files_in("upload") == 0);
}

TEST_CASE_METHOD(Workshop, "a part that was stored under the file's own name is resumed",
                 "[whole_files]") {
  types("submit app --batch b --quorum 1 --output out");
  Volunteer host = take_jobs("");
  write_file(project::upload_path(files(), host.output().name), "0123");

  REQUIRE(upload(fleet::size_request(host.output().name)).size == 4);
  CHECK(upload(fleet::upload_request(host.output(), "0123456789", 4)).status == UploadState::done);
  report(host, "0123456789");
  settle();
  CHECK(read_file(folder() / "results/b/b/out") == "0123456789");
}

TEST_CASE_METHOD(Workshop, "a resumed upload whose first part was another file's begins again",
                 "[whole_files]") {
  add_jobs(1);
  const Volunteer host = take_jobs("");
  upload(cut_short(fleet::upload_request(host.output(), "XXXXXXXXXX"), 6));

  CHECK(upload(fleet::upload_request(host.output(), "0123456789", 4)).status ==
        UploadState::try_later);
  CHECK(upload(fleet::size_request(host.output().name)).size == 0);
  CHECK(upload(fleet::upload_request(host.output(), "0123456789")).status == UploadState::done);
  CHECK(upload(fleet::upload_request(host.output(), "0123456789")).status == UploadState::done);
  CHECK(upload(fleet::upload_request(host.output(), "01234")).status == UploadState::give_up);
}

TEST_CASE_METHOD(Workshop, "an optional output counts only if the report names it",
                 "[whole_files]") {
  write_file(folder() / "templates/app_out",
             "<file_info><name>x_<OUTFILE_0/>.log</name><max_nbytes>99</"
             "max_nbytes><url><UPLOAD_URL/></url></file_info>"
             "<result><file_ref><file_name>x_<OUTFILE_0/>.log</file_name><open_name>log</"
             "open_name><optional/></file_ref></result>");
  types("submit app --batch b --quorum 1");
  Volunteer host = take_jobs("");
  const auto file = fleet::certificate_in(host.reply.all("file_info").back());
  REQUIRE(upload(fleet::upload_request(file, "unreported")).status == UploadState::done);
  report(host, "");
  settle();

  CHECK(fates() == "11");
  CHECK(fs::is_empty(folder() / "results/b/b"));
}

TEST_CASE_METHOD(Workshop, "a certificate is worth nothing once its task has ended",
                 "[whole_files]") {
  add_jobs(1);
  Volunteer host = take_jobs("");
  const fleet::UploadCertificate file = host.output();
  upload(cut_short(fleet::upload_request(file, "a part"), 2));
  SECTION("by its report") { report(host, "", 1); }
  SECTION("by its deadline") { settle(8 * one_day); }
  types("cancel b");
  settle(8 * one_day);
  if (GENERATE(false, true)) execute("DELETE FROM result");

  CHECK(upload(fleet::size_request(file.name)).status == UploadState::give_up);
  CHECK(upload(fleet::upload_request(file, std::string(2'000'000, 'x'))).status ==
        UploadState::give_up);
  CHECK(files_in("upload") == 0);
}

TEST_CASE_METHOD(Workshop, "an upload whose job ends while it arrives is not left behind",
                 "[whole_files]") {
  add_jobs(1);
  const Volunteer host = take_jobs("");
  int questions = 0;
  const auto need = [&](const std::string&) {
    return ++questions == 1 ? db::UploadNeed::awaited : db::UploadNeed::none;
  };

  CHECK(post_upload(files(), fleet::upload_request(host.output(), "late"), need).status ==
        UploadState::give_up);
  CHECK(files_in("upload") == 0);
}

TEST_CASE_METHOD(Workshop, "while the disk is short, work and uploads stop and reports are taken",
                 "[whole_files]") {
  add_jobs(2);
  Volunteer first = take_jobs("right");
  Volunteer second = take_jobs("right");
  types("submit app --batch later --quorum 2 --output out");
  const Volunteer uploader = take_jobs("");
  Volunteer idle = new_volunteer();
  // The disk has less than this reserve, and more than half of it.
  const double reserve_mb = 1.6e-6 * static_cast<double>(fs::space(folder()).available);
  configure(fmt::format("<allot_disk_reserve_mb>{}</allot_disk_reserve_mb>", reserve_mb));

  CHECK(fetch(idle) == 0);
  CHECK_THAT(idle.reply.messages(), Has("short of disk space"));
  CHECK(upload(fleet::size_request(uploader.output().name)).message == "the server's disk is full");
  CHECK(upload(fleet::upload_request(uploader.output(), "x")).status == UploadState::try_later);
  CHECK_THAT(allot("submit app --each in --batch c").output, Has("the disk has no room"));
  report(first, "right");
  report(second, "right");
  settle();
  CHECK_THAT(types("collect b out"), Has("Copied the outputs of 2 jobs"));

  configure("<allot_disk_reserve_mb>1</allot_disk_reserve_mb>");
  CHECK(fetch(idle) == 1);
  CHECK(upload(fleet::upload_request(uploader.output(), "x")).status == UploadState::done);
}

TEST_CASE_METHOD(Workshop, "the log pauses before it takes the database's room", "[whole_files]") {
  keep_scheduler();
  Volunteer host = new_volunteer();
  fetch(host);
  configure("<allot_disk_reserve_mb>1e12</allot_disk_reserve_mb>");
  fetch(host);
  const std::string paused = log();
  fetch(host);
  CHECK(log() == paused);
  CHECK(paused.ends_with("the disk is nearly full, so the log pauses\n"));

  configure("<allot_disk_reserve_mb>1</allot_disk_reserve_mb>");
  fetch(host);
  CHECK_THAT(log(), Has("lines were dropped while the disk was nearly full"));
}

}  // namespace
}  // namespace allot::test
