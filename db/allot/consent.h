// Consent to the terms of use.
#pragma once

#include <string>

#include "db/core/connection.h"

namespace allot::db {

struct Consent {
  bool given = false;  // Otherwise none is needed, as the account belongs to nobody in person.
  std::string source;  // The program that says so.
  std::string terms_digest;
};

// It also goes in the stock table, if the project has that and has enabled the type ENROLL.
void record_consent(Connection& connection, UserId user, const Consent& consent, TimePoint now);

}  // namespace allot::db
