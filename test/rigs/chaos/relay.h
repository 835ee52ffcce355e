#pragma once

#include <atomic>
#include <cstdint>
#include <future>
#include <list>
#include <string>
#include <thread>

#include "stack/network.h"

namespace allot::chaos {

// Where to cut a transaction that has changed results.
enum class Cut : std::uint8_t { none, midway, before_commit, after_commit };

// A fault of the scheduler's own, made by changing what it says and hears, or its files.
enum class Plant : std::uint8_t {
  none,
  early_acknowledgement,
  unconditional_claim,
  writable_uploads,
  old_database,  // It knows no SKIP LOCKED.
};

// Stands between the schedulers and a database on loopback, and reads their statements.
class Relay {
 public:
  explicit Relay(int database_port, Plant plant = Plant::none);
  Relay(const Relay&) = delete;
  Relay& operator=(const Relay&) = delete;
  ~Relay();

  [[nodiscard]] std::string host() const { return "127.0.0.1:" + std::to_string(listener_.port); }

  // The next connection to get that far is cut. Returns whether an earlier order was still waiting.
  bool arm(Cut cut) { return armed_.exchange(cut) != Cut::none; }
  [[nodiscard]] bool is_armed() const { return armed_ != Cut::none; }

 private:
  struct Session;

  void accept_all();
  void carry(const Descriptor& client);
  [[nodiscard]] bool pass_on(Session& session, std::string packet);
  [[nodiscard]] bool fires(Cut cut);

  int database_port_;
  Plant plant_;
  stack::Listener listener_;
  std::atomic<Cut> armed_ = Cut::none;
  std::atomic<int> commits_ = 0;
  std::atomic<bool> closing_ = false;
  std::list<std::future<void>> sessions_;
  std::jthread acceptor_;
};

}  // namespace allot::chaos
