#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/job.h"
#include "model/plan.h"
#include "model/records.h"
#include "model/units.h"

namespace allot {

struct Message {
  std::string text;
  bool notice = false;  // Shown prominently, not just in the event log.
};

// The part of a reply that exists only for a known host.
struct Account {
  UserRecord user;
  HostRecord host;
  bool new_host_id = false;
  bool send_computing_preferences = false;
};

struct Reply {
  std::string master_url;
  std::string project_name;
  std::vector<Message> messages;
  Seconds delay{};
  Seconds next_contact{};

  // The client then changes nothing. Any other reply resets what it omits, such as the venue.
  bool project_down = false;

  std::optional<Account> account;
  std::vector<std::string> acknowledged;
  bool trickles_stored = false;
  std::string code_sign_key;
  std::string code_sign_key_signature;
  Plan plan;
  std::vector<JobText> texts;  // One for each of the plan's tasks.
};

}  // namespace allot
