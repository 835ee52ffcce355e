#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/hosts/request.h"
#include "model/jobs/sendable_result.h"

namespace allot::inquiry {

struct SavedTask {
  std::string name;
  std::string app;
  int version = 0;
  std::string platform;
  std::string plan_class;
  SendableResult job;  // Only the figures that a reply gives.
  Seconds duration{};  // Of computing, as the client worked it out. 0 if the reply does not say.
  TimePoint deadline;
};

// What another scheduler answered.
struct SavedReply {
  UserId user{};  // None if it turned the request away.
  HostId host{};  // Only if it gave the host a new id.
  std::vector<SavedTask> tasks;
};

// Throws std::runtime_error unless the reply is whole.
[[nodiscard]] SavedReply read_saved_reply(std::string_view text, const Request& request);

}  // namespace allot::inquiry
