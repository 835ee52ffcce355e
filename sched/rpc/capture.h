#pragma once

#include <cstdint>
#include <string_view>

#include "base/log.h"
#include "config/project.h"

namespace allot::rpc {

// The files that debug_req_reply_dir keeps of one request, under the stock scheduler's names. It
// does nothing without that option, and a file that it cannot write is only logged.
class Capture {
 public:
  // `serial` counts the process's requests from 0.
  Capture(const config::Project* project, std::uint64_t serial, const Log& log);

  // Called before the request is read, so that one that ends the process is there to be found.
  void save_request(std::string_view body) const;
  void save_reply(std::string_view reply, const LogBlock& lines) const;

 private:
  void save(std::string_view suffix, std::string_view content) const;

  std::string stem_;
  const Log& log_;
};

}  // namespace allot::rpc
