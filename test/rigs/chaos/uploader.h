#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <optional>
#include <random>
#include <string>

#include "base/files.h"
#include "config/project.h"
#include "fleet/computer.h"
#include "fleet/upload.h"

namespace allot::chaos {

// What the job's program would write.
[[nodiscard]] std::string right_answer(const std::string& job);

// Posts through nginx, or gets if there is no body. Returns the response with its headers, or
// nothing.
[[nodiscard]] std::string ask_nginx(const fs::path& socket, std::string_view route,
                                    std::string_view body);

// Shared by all the hosts.
struct UploadScene {
  const config::Project& project;
  fs::path web_socket;
  bool writable_uploads = false;  // A planted fault: late bytes reach a file that has arrived.

  std::atomic<bool> crowding =
      false;  // Each upload begins with most of a file of the largest size.
  std::atomic<std::int64_t> cut = 0;
  std::atomic<std::int64_t> repeated = 0;
  std::atomic<std::int64_t> extended = 0;
  std::atomic<std::int64_t> delayed = 0;
  std::atomic<std::int64_t> falsified = 0;
  std::atomic<std::int64_t> without_room = 0;
};

// Uploads for the hosts of one thread. It cuts, repeats, extends and delays some of the files.
class Uploader {
 public:
  Uploader(UploadScene& scene, std::mt19937_64& random) : scene_(scene), random_(random) {}

  // What the host is to report of the file, true or not. Nothing if it must try again later.
  [[nodiscard]] std::optional<fleet::ReportedFile> upload(const fleet::UploadCertificate& file,
                                                          const std::string& job, bool may_lie);

  // Sends the rest of those that were held back long enough, or of all.
  void finish_late_ones(bool all = false);

 private:
  struct Late {
    Descriptor stream;
    std::string rest;
    std::chrono::steady_clock::time_point due;
  };

  [[nodiscard]] bool happens(double probability);
  [[nodiscard]] Descriptor begin(const std::string& request, std::size_t left_out) const;
  [[nodiscard]] bool send(const fleet::UploadCertificate& file, const std::string& content);
  void hold_back(Descriptor stream, std::string rest);

  UploadScene& scene_;
  std::mt19937_64& random_;
  std::deque<Late> late_;
};

}  // namespace allot::chaos
