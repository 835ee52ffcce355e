#pragma once

#include <string>

#include "base/files.h"
#include "model/units.h"

namespace allot::stack {

// A server's certificate, with those of its issuers and with its private key.
struct Certificate {
  // Throws, naming the file and its fault, unless they are a pair for that host in PEM.
  Certificate(const fs::path& chain_file, const fs::path& key_file, const std::string& host);

  std::string pem;  // All of them, the key last.
  TimePoint start;
  TimePoint end;
};

}  // namespace allot::stack
