#include "db/allot/consent.h"

#include "db/core/bulk.h"

namespace allot::db {

void record_consent(Connection& connection, UserId user, const Consent& consent, TimePoint now) {
  insert_row(connection, "allot_consent",
             {{"user_id", user},
              {"time", now},
              {"given", consent.given},
              {"source", consent.source},
              {"terms", consent.terms_digest}});
  try {
    connection.execute(
        Sql("INSERT INTO consent (userid, consent_type_id, consent_time, consent_flag,"
            " consent_not_required, source) SELECT {}, id, {}, {}, {}, {} FROM consent_type"
            " WHERE shortname = 'ENROLL' AND enabled ORDER BY id LIMIT 1",
            user, now, consent.given, !consent.given, consent.source));
  } catch (const Error& error) {
    if (error.code() != Error::no_such_table) throw;
  }
}

}  // namespace allot::db
