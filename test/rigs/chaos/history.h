// What the hosts saw.
#pragma once

#include <string>
#include <vector>

namespace allot::chaos {

struct Delivery {
  std::string task;
  std::string job;
  std::string computer;
  int account = 0;
  bool hoarded = false;  // Its account never returns anything.
  double time = 0;       // Unix seconds, just after the reply.
  double deadline = 0;
};

struct Acknowledgement {
  std::string task;
  std::string computer;
  std::string token;  // In that report's standard error, and in no other's.
};

struct History {
  std::vector<Delivery> deliveries;
  std::vector<Acknowledgement> acknowledgements;
  std::vector<std::string> excesses;  // Replies that took a host past one of its own limits.
};

}  // namespace allot::chaos
