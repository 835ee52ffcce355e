// reservations.cfg, its calendar, and the commands that show it.
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "config/reservations/calendar.h"
#include "config/reservations/reservations.h"
#include "policy/reservations/access.h"
#include "support/catch.h"
#include "support/lab.h"
#include "support/working_project.h"

namespace allot::test {
namespace {

using namespace std::chrono_literals;

DedicatedHosts sound_policy(const std::string& text) {
  const config::ReservationsFile file = config::read_reservations(text);
  for (const config::Fault& fault : file.faults) FAIL(fault.text());
  return file.dedicated_hosts;
}

// "<start> <hours>h" for each occurrence.
std::vector<std::string> windows(const std::string& attributes, TimePoint now) {
  const DedicatedHosts dedicated_hosts =
      sound_policy("TIMEZONE Europe/Berlin\nSRCFG[r] TASKCOUNT=1 " + attributes);
  std::vector<std::string> found;
  for (const Occurrence& occurrence : config::occurrences(dedicated_hosts, now)) {
    found.push_back(fmt::format("{} {:g}h", config::local_time(dedicated_hosts, occurrence.start),
                                Seconds(occurrence.end - occurrence.start) / 1h));
  }
  return found;
}

TEST_CASE("a Maui configuration loads, however it was saved", "[reservations_file]") {
  const std::string clean = chemistry_policy;
  const DedicatedHosts dedicated_hosts = sound_policy(GENERATE_COPY(
      as<std::string>{}, clean, "\xEF\xBB\xBF" + replace_all(clean, "\n", "\r\n"),
      replace_all(clean, "\n", "\r"), lower(clean), replace_all(clean, "\n", " \t# note\n\n  "),
      replace_all(replace_all(clean, "=", " = "), ",", ", "),
      replace_all(clean, " RESOURCES", " \\\n  RESOURCES"), replace_all(clean, " ", "\xC2\xA0")));

  REQUIRE(dedicated_hosts.reservations.size() == 2);
  const StandingReservation& day = dedicated_hosts.reservations[0];
  CHECK((day.start == 8h && day.end == 18h && day.days == 0b0111110 && day.depth == 3));
  CHECK((day.tasks == 4 && day.least_per_host == 2 && day.floats &&
         day.task_memory == megabyte * 3750));
  CHECK(day.access.size() == 4);
  CHECK(dedicated_hosts.job_class("short").preemptor);
  CHECK(dedicated_hosts.job_class("short").overrun == 5min);
  CHECK(dedicated_hosts.job_class("prefinity").preemptee);
  CHECK(dedicated_hosts.job_class("prefinity").most_cpus.value == 1);
  CHECK_FALSE(dedicated_hosts.job_class("long").preemptee);
}

TEST_CASE("each fault in reservations.cfg is named with its line", "[reservations_file]") {
  const auto [line, message] = GENERATE(table<std::string, std::string>({
      {"SRCFG[r] COLOUR=red", "unknown attribute COLOUR of SRCFG"},
      {"BACKFILLPOLICY FIRSTFIT", "unknown parameter BACKFILLPOLICY"},
      {"CLASSCFG[c] QDEF=gold", "unknown QOS gold"},
      {"SRCFG[r] HOSTLIST=4", "unknown host 4"},
      {"NODECFG[node01]", "NODECFG takes a host's id"},
      {"SRCFG[r] STARTTIME=18:00:00 ENDTIME=8:00:00", "does not end after it starts"},
      {"SRCFG[r] ENDTIME=25:00:00", "longer than its period"},
      {"SRCFG[r] STARTTIME=8:00", "hours, minutes and seconds"},
      {"SRCFG[r] DAYS=MON,FUNDAY", "not \"FUNDAY\""},
      {"SRCFG[r] GROUPLIST=g, CLASSLIST=c", "expected a name"},
      {"SRCFG[r] ACCESS=SHARED", "expected DEDICATED"},
      {"SRCFG[other] DEPTH=2", "needs TASKCOUNT or HOSTLIST"},
      {"PREEMPTPOLICY CHECKPOINT", "expected REQUEUE or SUSPEND"},
      {"TIMEZONE Mars/Olympus", "unknown time zone"},
      {"SRCFG[r TASKCOUNT=2", "square brackets"},
  }));
  const config::Faults faults = config::read_reservations("SRCFG[r] TASKCOUNT=1\n\n" + line).faults;
  REQUIRE(faults.size() == 1);
  CHECK_THAT(faults[0].text(), Has("reservations.cfg:3: ") && Has(message));
}

TEST_CASE("windows follow the local clock, across its changes", "[reservations_file]") {
  using Windows = std::vector<std::string>;
  const TimePoint spring = std::chrono::sys_days{2027y / 3 / 27} + 12h;
  const TimePoint autumn = std::chrono::sys_days{2027y / 10 / 30} + 12h;
  CHECK(windows("", spring) == Windows{"Sat 2027-03-27 00:00 24h", "Sun 2027-03-28 00:00 23h"});
  CHECK(windows("", autumn) == Windows{"Sat 2027-10-30 00:00 24h", "Sun 2027-10-31 00:00 25h"});
  CHECK(windows("STARTTIME=2:30:00 ENDTIME=4:00:00", spring) == Windows{"Sun 2027-03-28 03:00 1h"});
  CHECK(windows("STARTTIME=2:30:00 ENDTIME=4:00:00", autumn) ==
        Windows{"Sun 2027-10-31 02:30 2.5h"});
  CHECK(windows("STARTTIME=2:10:00 ENDTIME=2:50:00", spring).empty());
  CHECK(windows("STARTTIME=8:00:00 ENDTIME=18:00:00 DAYS=MON,TUE DEPTH=3", spring) ==
        Windows{"Mon 2027-03-29 08:00 10h"});
  CHECK(windows("PERIOD=WEEK STARTTIME=1:08:00:00 ENDTIME=5:18:00:00", spring) ==
        Windows{"Mon 2027-03-29 08:00 106h"});
}

TEST_CASE("an access list admits by any entry, unless one is required or denies",
          "[reservations_file]") {
  const auto affinity = [](const std::string& lists, std::int64_t user) {
    const DedicatedHosts dedicated_hosts =
        sound_policy("GROUPCFG[g] USERS=2,7\nSRCFG[r] TASKCOUNT=1 " + lists);
    return policy::affinity_of(dedicated_hosts.reservations[0], {"c", UserId{user}},
                               dedicated_hosts);
  };
  CHECK(affinity("CLASSLIST=c- GROUPLIST=g+", 1) == Affinity::last_resort);
  CHECK(affinity("CLASSLIST=c- GROUPLIST=g+", 7) == Affinity::preferred);
  CHECK(affinity("CLASSLIST=d GROUPLIST=g=", 2) == Affinity::neutral);
  CHECK(affinity("GROUPLIST=g= CLASSLIST=c=", 1) == Affinity::neutral);
  CHECK_FALSE(affinity("CLASSLIST=d GROUPLIST=g", 1));
  CHECK_FALSE(affinity("CLASSLIST=c GROUPLIST=*g", 1));
  CHECK_FALSE(affinity("CLASSLIST=!c GROUPLIST=g", 2));
}

TEST_CASE("the commands and the status page show reservations", "[reservations_file]") {
  WorkingProject project;

  CHECK(trim(project.allot({"reservations", "--json"}).output) == "[]");
  project.computer.seconds = 0;
  project.computer.cpus = 2;
  project.call(project.computer);
  const std::string policy =
      "NODECFG[1]\nCLASSCFG[vip]\nSRCFG[<all>] PERIOD=INFINITY TASKCOUNT=3 RESOURCES=PROCS:1 "
      "CLASSLIST=vip\n";
  write_file(project.folder() / "reservations.cfg", policy);
  CHECK_THAT(project.allot({"submit", "app", "--class", "vipp"}).output, Has("has no class vipp"));
  CHECK(
      project.allot({"submit", "app", "--class", "VIP", "--name", "mine", "--user", "1"}).status ==
      0);
  CHECK_THAT(project.allot({"submit", "app", "--class", "app", "--batch", "mine"}).output,
             Has("batch mine has another class or user"));
  project.computer.seconds = 1;
  project.call(project.computer);

  const auto list = nlohmann::json::parse(project.allot({"reservations", "--json"}).output);
  REQUIRE(list.size() == 1);
  CHECK(list[0]["name"] == "<all>");
  CHECK(list[0]["hosts"] == nlohmann::json{1});
  CHECK(list[0]["nodes"][0]["promised"] == nlohmann::json{"mine_0"});
  CHECK_THAT(project.allot({"reservations"}).output, Has("2 of 3, partial") && Has("mine_0"));
  CHECK_THAT(project.allot({"explain", "--host", "1"}).output,
             Has("kept out by reservation <all>"));
  CHECK_THAT(project.get("/status").body,
             Has("&lt;all&gt;") && Has("2 of 3 tasks on 1 host, 1 promised"));

  write_file(project.folder() / "reservations.cfg", policy + "NODECFG[9]\n");
  CHECK_THAT(project.allot({"check"}).output, Has("reservations.cfg:4: unknown host 9"));
  write_file(project.folder() / "reservations.cfg", policy + "SRCFG[x] TPM=2\n");
  CHECK_THAT(project.allot({"check"}).output, Has("reservations.cfg:4: unknown attribute TPM"));
  write_file(project.folder() / "reservations.cfg", policy + "SRCFG[x] TASKCOUNT=1 GROUPLIST=!g\n");
  CHECK_THAT(project.allot({"check"}).output,
             Has("reservations.cfg:4: warning: reservation x admits nobody") &&
                 Has("group g has no members"));
}

}  // namespace
}  // namespace allot::test
