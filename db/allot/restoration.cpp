#include "db/allot/restoration.h"

#include <vector>

#include "base/text.h"
#include "base/xml.h"
#include "model/jobs/states.h"

namespace allot::db {

bool has_tables(Connection& connection) {
  return connection.value<bool>(
      Sql("SELECT 1 FROM information_schema.tables WHERE table_schema = DATABASE() LIMIT 1"));
}

// An output's name starts with its task's.
bool is_output_of_unsent_task(Connection& connection, const std::string& file) {
  const std::string name = valid_utf8(file);
  std::vector<std::string> starts;
  for (auto end = name.find('_'); end != std::string::npos; end = name.find('_', end + 1))
    starts.push_back(name.substr(0, end));
  return connection.value<bool>(
      Sql("SELECT 1 FROM result WHERE name IN ({}) AND server_state IN ({}, {})"
          " AND LOCATE({}, xml_doc_in) > 0",
          starts, ServerState::inactive, ServerState::unsent, xml::escape(file)));
}

}  // namespace allot::db
