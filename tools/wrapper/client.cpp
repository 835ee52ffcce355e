#include "wrapper/client.h"

#include <algorithm>
#include <cstdio>

#include <fcntl.h>
#include <sys/mman.h>

namespace allot::wrapper {

Client::Client() {
  const int file = open("boinc_mmap_file", O_RDWR | O_CLOEXEC);
  void* memory = mmap(nullptr, sizeof(Channels), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (memory != MAP_FAILED) channels_ = static_cast<Channels*>(memory);
}

std::string Client::take_order() {
  Channel& orders = (*channels_)[0];
  if (!orders.full) return "";
  std::string order(orders.text.begin(), std::ranges::find(orders.text, '\0'));
  orders.full = false;
  return order;
}

void Client::report(double cpu_seconds) {
  Channel& status = (*channels_)[5];
  status.full = false;
  std::snprintf(status.text.data(), status.text.size(), "<current_cpu_time>%f</current_cpu_time>\n",
                cpu_seconds);
  status.full = true;
}

}  // namespace allot::wrapper
