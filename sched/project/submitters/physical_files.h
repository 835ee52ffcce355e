// Files that a submitter uploads under physical names of its own choice, as BOINC's clients do.
//
// They lie in its FileStore, and count against the same quota. A name keeps its content for as long
// as the file is there. A file that has been promised is never evicted, and after that it is cached
// as any other.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "project/submitters/file_store.h"

namespace allot::project {

// How long files are to be kept. Whichever lasts longest counts.
struct Promise {
  TimePoint until;
  int batch = 0;     // Until that one is deleted or retired.
  Seconds period{};  // From when they are there.
};

// Throws SubmitError unless it can be the name of such a file.
void require_physical_name(const std::string& name);

// Serves one request. Every member throws SubmitError for a refusal, or NoRoom.
class PhysicalFiles {
 public:
  PhysicalFiles(const config::Project& project, UserId owner);
  PhysicalFiles(const PhysicalFiles&) = delete;
  PhysicalFiles& operator=(const PhysicalFiles&) = delete;
  ~PhysicalFiles();

  // Promises those that are there. Returns the indexes of the others.
  [[nodiscard]] std::vector<std::size_t> renew(std::span<const std::string> names,
                                               const Promise& promise) const;

  // Adds all or none. `send` passes the content of each in turn to the sink, and together they have
  // no more than `bytes`. `room` is what the owner's batches leave of the quota.
  void add(std::span<const std::string> names, const std::function<void(const Sink&)>& send,
           std::uintmax_t bytes, double room, const Promise& promise);

  // Both return a path that lasts as long as this object does, and is the same for the same
  // argument. The first ends in the name.
  [[nodiscard]] fs::path borrow(const std::string& name);
  [[nodiscard]] fs::path write(std::string_view content);

 private:
  [[nodiscard]] fs::path path_of(const std::string& name) const;
  [[nodiscard]] const fs::path& workspace();
  void keep(const std::string& name, const Promise& promise) const;

  const config::Project& project_;
  FileStore store_;
  fs::path folder_;
  fs::path workspace_;  // Empty until it is needed.
};

// Ends what has been promised for that batch.
void release_physical_files(const config::Project& project, UserId owner, int batch);

}  // namespace allot::project
