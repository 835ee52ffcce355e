#include "chaos/small_disk.h"

#include <fstream>
#include <utility>

#include <sched.h>
#include <sys/mount.h>
#include <unistd.h>

#include "base/subprocess.h"

namespace allot::chaos {
namespace {

bool enter_own_namespace() {
  const uid_t user = geteuid();
  const gid_t group = getegid();
  if (unshare(user == 0 ? CLONE_NEWNS : CLONE_NEWNS | CLONE_NEWUSER) != 0) return false;
  if (user != 0) {
    std::ofstream("/proc/self/setgroups") << "deny";
    std::ofstream("/proc/self/uid_map") << user << ' ' << user << " 1";
    std::ofstream("/proc/self/gid_map") << group << ' ' << group << " 1";
  }
  return mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) == 0;
}

}  // namespace

SmallDisk::SmallDisk(fs::path folder) : folder_(std::move(folder)) {
  fs::create_directories(folder_);
  mounted_ = enter_own_namespace() && mount("allot", folder_.c_str(), "tmpfs", 0, "size=50%") == 0;
}

SmallDisk::~SmallDisk() {
  if (mounted_) umount2(folder_.c_str(), MNT_DETACH);
}

bool SmallDisk::resize(const std::string& size) const {
  return mount(nullptr, folder_.c_str(), nullptr, MS_REMOUNT, ("size=" + size).c_str()) == 0;
}

// It cannot be made smaller than its files, which are growing.
void SmallDisk::leave_free(Bytes space) const {
  const auto shrink = [&] {
    const fs::space_info now = fs::space(folder_);
    return resize(
        std::to_string(now.capacity - now.free + static_cast<std::uintmax_t>(space.value)));
  };
  if (!eventually(shrink)) throw_errno("cannot fill " + folder_.string());
}

void SmallDisk::make_room() const {
  if (!resize("50%")) throw_errno("cannot make room in " + folder_.string());
}

}  // namespace allot::chaos
