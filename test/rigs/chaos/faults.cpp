#include "chaos/faults.h"

#include <array>
#include <thread>

#include "chaos/rules.h"
#include "db/core/connection.h"

namespace allot::chaos {
namespace {

using namespace std::chrono_literals;
using db::Sql;

std::size_t any_node(const Scene& scene) { return scene.random() % scene.rig.databases().count(); }
std::size_t any_later_server(const Scene& scene) {
  return 1 + (scene.random() % (Rig::server_count - 1));
}

bool makes_refusals(const Scene& scene, std::chrono::seconds timeout) {
  const std::int64_t before = scene.fleet.refused;
  return eventually([&] { return scene.fleet.refused > before; }, timeout);
}

bool kill_server(const Scene& scene) {
  const std::size_t server = any_later_server(scene);
  const bool killed = scene.rig.server(server).stop(SIGKILL) == 128 + SIGKILL;
  std::this_thread::sleep_for(300ms);
  scene.rig.restart_server(server);
  return killed;
}

// It keeps its locks meanwhile, and afterwards serves requests that are old.
bool freeze_server(const Scene& scene) {
  const pid_t server = scene.rig.server(any_later_server(scene)).id();
  kill(server, SIGSTOP);
  std::this_thread::sleep_for(database_timeout / 2);
  return kill(server, SIGCONT) == 0;
}

bool kill_database(const Scene& scene) {
  scene.rig.databases().restart(any_node(scene));
  return true;
}

bool freeze_database(const Scene& scene) {
  const std::size_t node = any_node(scene);
  scene.rig.databases().signal(node, SIGSTOP);
  std::this_thread::sleep_for(database_timeout + 500ms);
  scene.rig.databases().signal(node, SIGCONT);
  return true;
}

template <Cut where>
bool cut_connection(const Scene& scene) {
  Relay& relay = scene.rig.relay(any_node(scene));
  relay.arm(where);
  std::ignore = eventually([&] { return !relay.is_armed(); }, 3s);
  return !relay.arm(Cut::none);
}

// A change of a table waits for the transactions that use it, and on a cluster may lose to them.
void insist(const DatabaseLogin& login, const Sql& statement) {
  const auto succeeds = [&] {
    try {
      db::Connection(login).execute(statement);
      return true;
    } catch (const db::Error&) {
      return false;
    }
  };
  if (!eventually(succeeds)) db::Connection(login).execute(statement);
}

bool fail_writes(const Scene& scene) {
  static constexpr std::array tables{"result", "workunit", "host", "host_app_version",
                                     "allot_holding"};
  const DatabaseLogin login = scene.rig.databases().login();
  insist(login, Sql("CREATE TRIGGER IF NOT EXISTS failing BEFORE UPDATE ON {} FOR EACH ROW"
                    " IF RAND() < 0.3 THEN SIGNAL SQLSTATE '45000'; END IF",
                    Sql::trusted(tables.at(scene.random() % tables.size()))));
  const bool noticed = makes_refusals(scene, 3s);
  insist(login, Sql("DROP TRIGGER IF EXISTS failing"));
  return noticed;
}

// A rival takes the scheduler's locks in the opposite order. Its ballast makes it the survivor.
bool cause_deadlock(const Scene& scene) {
  try {
    db::Connection rival(scene.rig.databases().login());
    const auto deadlocks = [&] {
      return rival.value<int>(
          Sql("SELECT variable_value FROM information_schema.global_status"
              " WHERE variable_name = 'innodb_deadlocks'"));
    };
    const db::Transaction never_committed(rival);
    rival.execute(Sql("INSERT INTO msg_to_host (hostid) SELECT 0 FROM seq_1_to_2000"));
    rival.each(Sql("SELECT 1 FROM host_app_version FOR UPDATE"), [](db::Row&) {});
    const int before = deadlocks();
    std::this_thread::sleep_for(100ms);
    rival.each(Sql("SELECT rpc_seqno FROM host FOR UPDATE"), [](db::Row&) {});
    return deadlocks() > before;
  } catch (const db::Error&) {
    return false;
  }
}

// The hosts have far more to upload than there is room for. The database must keep its share, and
// go on taking reports.
bool crowd_disk(const Scene& scene) {
  UploadScene& uploads = scene.fleet.uploads;
  const SmallDisk& disk = scene.rig.disk();
  scene.rig.submit(200, Seconds{20});
  std::this_thread::sleep_for(1s);
  const std::int64_t turned_away = uploads.without_room;
  const std::int64_t told = scene.fleet.told_of_full_disk;
  uploads.crowding = true;
  disk.leave_free(disk_reserve * 1.6);
  Bytes least = disk.free_space();
  const auto watch_until = [&](std::chrono::seconds timeout, const auto& condition) {
    return eventually([&] { return least = std::min(least, disk.free_space()), condition(); },
                      timeout);
  };
  const bool noticed = watch_until(10s, [&] {
    return uploads.without_room > turned_away && scene.fleet.told_of_full_disk > told;
  });
  const std::int64_t served = scene.fleet.served;
  if (!watch_until(60s, [&] { return scene.fleet.served > served + 200; }))
    scene.violations["service stopped while the disk was short"].insert("for a minute");
  if (least < disk_reserve * 0.25)
    scene.violations["the database's room was taken"].insert(
        fmt::format("{:.0f} bytes were left", least.value));
  uploads.crowding = false;
  disk.make_room();
  return noticed;
}

// Another program takes the last byte. The tables have some room of their own, which trickle
// messages use up. Long reports would too, but MariaDB 10.11 can lose a row that is growing when
// the disk is full, which no scheduler can mend.
bool fill_disk(const Scene& scene) {
  scene.fleet.verbose = true;
  scene.rig.disk().leave_free({});
  const bool noticed = makes_refusals(scene, 15s);
  std::this_thread::sleep_for(500ms);
  scene.fleet.verbose = false;
  scene.rig.disk().make_room();
  if (!scene.rig.databases().is_running(0)) scene.rig.databases().restart(0);
  return noticed;
}

}  // namespace

std::vector<Fault> faults_for(Rig& rig) {
  std::vector<Fault> faults{{"server_killed", kill_server},
                            {"server_frozen", freeze_server},
                            {"database_killed", kill_database},
                            {"database_frozen", freeze_database},
                            {"cut_midway", cut_connection<Cut::midway>},
                            {"cut_before_commit", cut_connection<Cut::before_commit>},
                            {"cut_after_commit", cut_connection<Cut::after_commit>},
                            {"failing_writes", fail_writes}};
  // In a cluster, transactions collide all the time, and the other nodes' writes abort the rival.
  // Its nodes share the disk, and one that cannot apply a write leaves for good.
  if (rig.databases().count() > 1) return faults;
  faults.push_back({"deadlock", cause_deadlock});
  if (rig.disk().can_fill())
    faults.insert(faults.end(),
                  {{"disk_crowded_by_uploads", crowd_disk}, {"full_disk", fill_disk}});
  return faults;
}

}  // namespace allot::chaos
