// The checks that make up an examination. Each adds what it finds.
#pragma once

#include <set>

#include "config/project.h"
#include "db/core/connection.h"
#include "diagnose/findings/findings.h"
#include "model/catalog.h"

namespace allot::diagnose {

// These need only the files.
void check_options(const config::Project& project, Findings& findings);
void check_keys(const config::Project& project, Findings& findings);
void check_class_names(const config::Project& project, Findings& findings);
void check_machine(const config::Project& project, Findings& findings);

// Whether the server and the stock tables will do. It needs none of our tables.
void check_database(db::Connection& connection, Findings& findings);

struct Scene {
  db::Connection& connection;
  const config::Project& project;
  const Catalog& catalog;
  TimePoint now;
};

// The files against the database.
void check_app_names(const Scene& scene, Findings& findings);
void check_classes(const Scene& scene, Findings& findings);
void check_downloads(const Scene& scene, Findings& findings);
void check_scheduler_program(const Scene& scene, Findings& findings);
void check_reservations_file(const Scene& scene, Findings& findings);

// Whether work is moving, at each stage of a job's life. Each reads a bounded number of rows.
void check_requests(const Scene& scene, Findings& findings);
void check_queues(const Scene& scene, Findings& findings);
void check_results(const Scene& scene, Findings& findings);
void check_rollouts(const Scene& scene, Findings& findings);
void check_stages(const Scene& scene, Findings& findings);
void check_reservations(const Scene& scene, Findings& findings);

// `suspects` are looked at besides the next few of all hosts.
void check_hosts(const Scene& scene, std::set<HostId> suspects, Findings& findings);

}  // namespace allot::diagnose
