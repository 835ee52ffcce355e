#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/hosts/records.h"
#include "model/jobs/sendable_result.h"
#include "model/plan.h"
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

struct Abort {
  std::string task;
  bool if_not_started = false;
};

// File URLs that contain `prefix` are given once for each of `urls`, which replace it.
struct Mirrors {
  std::string prefix;
  std::vector<std::string> urls;
};

// What a project tells all its clients. A reply that omits one turns it off.
struct Switches {
  bool ended = false;
  bool non_cpu_intensive = false;
  bool strict_memory_bound = false;
  bool verify_files_on_app_start = false;
  std::string symbol_store;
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
  Mirrors mirrors;
  Switches switches;
  bool ask_for_time_stats = false;
  std::vector<Abort> aborts;
  std::vector<std::string> released_files;
  std::vector<std::string> documents;  // The admin's own XML: messages, links and project files.
};

}  // namespace allot
