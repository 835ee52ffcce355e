// What the stock feeder did beside feeding.
#include "daemons/periodic_tasks.h"

#include "base/clock.h"
#include "support/servers/serving.h"

namespace allot::test {
namespace {

struct Tending : LiveProject {
  struct Done {
    std::vector<double> credit_scales;  // That were stored.
  };

  Done tend(double seconds_on = 0) {
    execute("UPDATE app_version SET pfc_scale = 0");
    run_work(daemons::periodic_work, later(start, Seconds{seconds_on}));
    return {database().column<double>(
        db::Sql("SELECT pfc_scale FROM app_version WHERE pfc_scale > 0"))};
  }

  TimePoint start = current_time();
};

TEST_CASE_METHOD(Tending, "credit is scaled to the more efficient kind of processor",
                 "[periodic_tasks]") {
  for (const char* plan_class : {"", "sse3", "cuda_fermi"}) add_version(plan_class);
  const auto [samples, means, expected] = GENERATE(table<std::string, std::string, std::string>({
      {"200, 600, 0", "1, 3, 9", "2.50: 2.50,0.83,0.00"},
      {"200, 0, 200", "4, 1, 2", "2.00: 0.50,0.00,1.00"},
      {"0, 0, 200", "1, 1, 20", "2.00: 0.00,0.00,0.10"},
      {"200, 99, 99", "2, 2, 2", "7.00: 0.00,0.00,0.00"},
  }));
  execute(fmt::format(
      "UPDATE app_version SET pfc_scale = 0, pfc_n = ELT(id, {}), pfc_avg = ELT(id, {})", samples,
      means));
  execute("UPDATE app SET min_avg_pfc = 7");
  fleet::Computer computer = new_computer();

  call(computer);  // As CGI, so the periodic tasks follow the reply.

  CHECK(query<std::string>("SELECT CONCAT(FORMAT(MIN(min_avg_pfc), 2), ': ', "
                           "GROUP_CONCAT(FORMAT(pfc_scale, 2) ORDER BY v.id))"
                           " FROM app, app_version v") == expected);
}

TEST_CASE_METHOD(Tending,
                 "a periodic task runs once in its period, and not while the daemons are stopped",
                 "[periodic_tasks]") {
  add_version("cuda_fermi");
  execute("UPDATE app_version SET pfc_n = 200, pfc_avg = 10");

  CHECK(tend().credit_scales.size() == 1);
  CHECK(tend(599).credit_scales.empty());
  write_file(folder() / "stop_daemons", "");
  CHECK(tend(601).credit_scales.empty());
  fs::remove(folder() / "stop_daemons");
  CHECK(tend(602).credit_scales.size() == 1);
}

TEST_CASE_METHOD(Tending, "unsent copies of a failed job are retired", "[periodic_tasks]") {
  submit(2, "job", 2);
  execute("UPDATE workunit SET error_mask = 16 WHERE id = 1");
  execute("UPDATE result SET server_state = 4 WHERE name = 'job_1_0'");

  tend();

  CHECK(
      query<std::string>("SELECT GROUP_CONCAT(server_state, outcome ORDER BY name) FROM result") ==
      "40,55,20,20");
}

TEST_CASE_METHOD(Tending, "stale classes and reread_db are left to a feeder that runs",
                 "[periodic_tasks]") {
  submit(2);
  execute("UPDATE result SET create_time = create_time - IF(id = 1, 4000, 3000)");
  execute("UPDATE workunit SET hr_class = 258, mod_time = NOW() - INTERVAL 2 HOUR");
  write_file(folder() / "reread_db", "");
  const bool runs = GENERATE(false, true);
  set_daemon("feeder --purge_stale 60", runs);

  tend();

  CHECK(query<std::string>(
            "SELECT GROUP_CONCAT(hr_class, ':', target_nresults ORDER BY id) FROM workunit") ==
        (runs ? "258:1,258:1" : "0:2,258:1"));
  CHECK(fs::exists(folder() / "reread_db") == runs);
}

}  // namespace
}  // namespace allot::test
