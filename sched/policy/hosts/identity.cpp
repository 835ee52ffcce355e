#include "policy/hosts/identity.h"

namespace allot::policy {

bool may_continue_as(const HostRecord& record, UserId user, const Request& request) {
  return record.user == user && request.sequence >= record.sequence;
}

bool is_same_computer(const HostRecord& record, const Host& host) {
  // The table may have put a question mark for what its character set lacks.
  const auto plain = [](std::string text) {
    std::erase_if(text, [](unsigned char byte) { return byte >= 0x80 || byte == '?'; });
    return text;
  };
  const auto same = [&](const std::string& a, const std::string& b) {
    return plain(a) == plain(b);
  };
  const HostLabels& sent = host.labels;
  return record.cpus == host.cpus && same(record.cpu_vendor, sent.cpu_vendor) &&
         same(record.cpu_model, sent.cpu_model) && same(record.os_name, sent.os_name) &&
         same(record.os_version, sent.os_version);
}

bool may_match_by_description(const Request& request) {
  const Host& host = request.host;
  return !request.multiple_clients && !host.name.empty() && !host.address.empty() &&
         !host.os_name.empty() && !host.cpu_model.empty();
}

bool repeats_last_request(const HostRecord& record, const Request& request) {
  return request.sequence > 0 && request.sequence == record.sequence;
}

bool repeats_first_request(const HostRecord& record, const Request& request,
                           const Settings& settings, TimePoint now) {
  return settings.resend_lost && request.host_id == HostId{} && record.sequence == 0 &&
         now - record.created < std::chrono::hours{1};
}

bool has_dropped_its_tasks(const Request& request) {
  return !request.multiple_clients && (!request.tasks || request.tasks->empty());
}

}  // namespace allot::policy
