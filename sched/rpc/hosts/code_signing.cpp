#include "rpc/hosts/code_signing.h"

namespace allot::rpc {

KeyUpdate update_key(const Request& request, const config::Project& project, bool may_get_work) {
  std::string held = request.code_sign_key;
  std::erase(held, '\r');
  if (!may_get_work || held == project.code_sign_key) return {};
  if (held.empty()) return {.key = project.code_sign_key};

  const bool old_client = request.client_version < client_version(7, 0, 0);
  for (const config::FormerKey& former : project.former_keys) {
    const std::string& signature = old_client ? former.signature : former.stripped_signature;
    if (former.key == held && !signature.empty()) {
      return {.key = project.code_sign_key, .signature = signature};
    }
  }
  return {.trusted = false};
}

}  // namespace allot::rpc
