#pragma once

#include "db/core/connection.h"
#include "model/catalog.h"

namespace allot::db {

// The versions' derived members are left for policy::complete().
// If `platforms` are given, the versions for others come without their documents.
[[nodiscard]] Catalog load_catalog(Connection& connection,
                                   const std::vector<std::string>& platforms = {});

[[nodiscard]] std::map<UserId, double> load_submitter_quotas(Connection& connection);

void store_credit_scales(Connection& connection, AppId app, double reference,
                         const std::map<VersionId, double>& scales);

// Works out Catalog::fast_cpu from the host table, for every server to load.
void survey_cpu_speeds(Connection& connection);

}  // namespace allot::db
