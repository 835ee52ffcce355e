// Jobs that follow the files which hosts hold.
#include "support/servers/serving.h"

namespace allot::test {
namespace {

// Has 200 jobs for each of the files "a", "b" and "c", in that order.
struct Local : Serving {
  Local() {
    add_version();
    configure("<allot_limit_risk>0</allot_limit_risk>");
    for (const char* name : {"a_", "b_", "c_"}) submit(200, name);
  }

  // The first letter of each task.
  std::string fetch(double tasks, const Names& files) {
    computer.seconds = (tasks * 1000) - 1;
    computer.extra_xml = holding(files);
    reply = call(computer);
    std::string letters;
    for (const std::string& task : reply.tasks()) letters += task.front();
    return letters;
  }

  void add_triggers(const std::string& rows) {
    execute("CREATE TABLE fileset (id INT PRIMARY KEY, name VARCHAR(254))");
    execute(
        "CREATE TABLE sched_trigger (id INT PRIMARY KEY, fileset_id INT, work_available INT, "
        "no_work_available INT,"
        " need_work INT DEFAULT 0, working_set_removal INT DEFAULT 0)");
    execute("INSERT INTO fileset VALUES (1, 'c'), (2, 'promised'), (3, 'spent')");
    execute(
        "INSERT INTO sched_trigger (id, fileset_id, work_available, no_work_available) VALUES " +
        rows);
  }

  fleet::Reply reply{""};
};

TEST_CASE_METHOD(Local, "a host gets jobs for its files, however far back they stand",
                 "[locality]") {
  SECTION("light") {
    execute("UPDATE app SET locality_scheduling = 1");
    execute(
        "UPDATE workunit SET xml_doc = CONCAT('<file_info><name>', LEFT(name, 1), "
        "'</name><sticky/></file_info>', xml_doc)");
  }
  SECTION("full") { configure("<locality_scheduling/>"); }
  SECTION("for a share of the requests") {
    configure("<locality_scheduler_fraction>1</locality_scheduler_fraction>");
  }

  CHECK(fetch(150, {"other", "c"}) == std::string(150, 'c'));
  CHECK(fetch(52, {"other", "c"}) == std::string(50, 'c') + "aa");
  CHECK(query("SELECT COUNT(*) FROM allot_input") == 398);
}

TEST_CASE_METHOD(Local, "files are visited by name if so configured", "[locality]") {
  configure("<locality_scheduling/><locality_scheduling_sorted_order/>");

  for (int i = 0; i < 16; ++i) CHECK(fetch(1, {"c", "b"}) == "b");
}

TEST_CASE_METHOD(Local, "a job that has waited too long goes before those for the host's files",
                 "[locality]") {
  configure(
      "<locality_scheduling/><locality_scheduling_send_timeout>1000</"
      "locality_scheduling_send_timeout>");
  execute("UPDATE result SET create_time = create_time - 2000 WHERE id = 1");

  CHECK(fetch(2, {"c"}) == "ac");
}

TEST_CASE_METHOD(Local, "a host without files starts on one that the generator advertises",
                 "[locality]") {
  configure("<locality_scheduling/>");
  add_triggers("(1, 1, 1, 0)");

  CHECK(fetch(3, {}) == "ccc");
}

TEST_CASE_METHOD(Local, "a file without jobs is asked about, and deleted if no more will come",
                 "[locality]") {
  configure(
      "<locality_scheduling/><file_deletion_strategy>1</file_deletion_strategy>"
      "<locality_scheduling_wait_period>45</locality_scheduling_wait_period>");
  add_triggers("(2, 2, 0, 0), (3, 3, 0, 1)");
  execute("DELETE FROM result WHERE name <> 'b__1_0'");

  CHECK(fetch(2, {"b", "promised", "spent"}) == "b");
  CHECK(texts(reply, "delete_file_info") == Names{"spent"});
  CHECK(reply["next_rpc_delay"].number() == 45);
  CHECK(query<std::string>(
            "SELECT GROUP_CONCAT(need_work, working_set_removal ORDER BY id) FROM sched_trigger") ==
        "10,01");
}

TEST_CASE_METHOD(Local, "files that no list names are deleted, and one more if the disk is full",
                 "[locality]") {
  configure(
      "<locality_scheduling/><locality_scheduling_workunit_file>^[abc]$</"
      "locality_scheduling_workunit_file>"
      "<locality_scheduling_sticky_file>^keep</locality_scheduling_sticky_file>");

  CHECK(fetch(1, {"b", "keep", "junk"}) == "b");
  CHECK(texts(reply, "delete_file_info") == Names{"junk"});

  computer.disk_free = 0;
  CHECK(fetch(1, {"b"}).empty());
  CHECK(texts(reply, "delete_file_info") == Names{"b"});
  CHECK(reply["request_delay"].number() == 4 * 3600);
}

}  // namespace
}  // namespace allot::test
