#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace allot::project {

// Why a submission, or another request about batches, was refused. The message is for whoever made
// it. No job has been added.
class SubmitError : public std::runtime_error {
 public:
  enum class Kind : std::uint8_t {
    invalid,      // It makes no sense as it stands.
    not_found,    // An app, account, class or file that it names.
    unsupported,  // One of the app's versions could not run it as asked.
    conflict,     // With a job or batch that exists.
    too_large,    // Past a stated limit.
    no_room,      // On the server's disk.
    over_quota,
    missing_files,  // That it names, and has not sent.
    forbidden,      // It is the admin's to do, or to allow.
    unauthorized,   // It has no submitter's key.
    insecure,       // It has crossed a network in the clear.
    busy,           // It may be repeated in a moment.
  };

  SubmitError(Kind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}

  [[nodiscard]] Kind kind() const { return kind_; }

 private:
  Kind kind_;
};

}  // namespace allot::project
