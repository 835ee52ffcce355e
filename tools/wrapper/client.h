#pragma once

#include <array>
#include <atomic>
#include <string>

#include <unistd.h>

namespace allot::wrapper {

// The BOINC client that started us. Messages pass through channels in a shared file.
class Client {
 public:
  Client();
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client() = default;

  [[nodiscard]] bool is_gone() const { return getppid() != id_; }

  // Such as "<suspend/>". Empty if there is none.
  std::string take_order();

  void report(double cpu_seconds);

 private:
  struct Channel {
    std::atomic<bool> full;
    std::array<char, 1023> text;
  };
  using Channels = std::array<Channel, 8>;

  pid_t id_ = getppid();
  Channels unheard_{};  // For a run by hand.
  Channels* channels_ = &unheard_;
};

}  // namespace allot::wrapper
