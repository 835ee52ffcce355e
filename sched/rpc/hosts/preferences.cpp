#include "rpc/hosts/preferences.h"

#include <algorithm>

#include "base/digest.h"
#include "db/stock/accounts.h"
#include "wire/preferences.h"

namespace allot::rpc {

PreferenceNews settle_preferences(const config::Project& project, Identity& identity,
                                  policy::Snapshot& snapshot) {
  const Request& request = snapshot.request;
  UserRecord& user = identity.user;
  const std::string& venue = identity.host.venue;
  const PreferencesDocument stored = wire::preferences_document(user.computing_preferences);
  const auto edited = [&](const PreferencesDocument& document) {
    return document.xml.empty()
               ? -1
               : std::min(document.modified, static_cast<double>(number(snapshot.now)));
  };
  const bool client_is_newer = edited(request.preferences) > edited(stored);
  snapshot.computing = request.working_preferences.xml.empty()
                           ? wire::read_computing_preferences(
                                 client_is_newer ? request.preferences.xml : stored.xml, venue)
                           : wire::read_computing_preferences(request.working_preferences.xml, "");
  snapshot.preferences = wire::read_project_preferences(user.project_preferences, venue);
  snapshot.targeted_only = user.targeted_only;
  if (snapshot.settings.keywords) {
    snapshot.keywords = request.keywords.empty() ? config::read_keywords(project.directory, user.id)
                                                 : request.keywords;
  }

  PreferenceNews news{.for_host = edited(stored) > std::max(edited(request.preferences),
                                                            edited(request.working_preferences))};
  if (identity.weak_key) return news;
  news.computing_preferences = client_is_newer &&
                               request.preferences_owner == md5_hex(user.email) &&
                               wire::is_one_element(request.preferences);
  news.cross_project_id =
      !request.cross_project_id.empty() && request.cross_project_id != user.cross_project_id;
  if (news.cross_project_id) user.cross_project_id = request.cross_project_id;
  return news;
}

void store_preferences(db::Connection& connection, const Request& request, UserId user,
                       const PreferenceNews& news) {
  if (news.computing_preferences)
    db::store_computing_preferences(connection, user, request.preferences.xml);
  if (news.cross_project_id) db::store_cross_project_id(connection, user, request.cross_project_id);
}

}  // namespace allot::rpc
