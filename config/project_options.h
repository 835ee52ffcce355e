// Where the project's database and files are.
#pragma once

#include <string>

#include "model/settings.h"

namespace allot::config {

struct ProjectOptions {
  std::string master_url;
  std::string long_name;
  DatabaseLogin database;
  std::string key_dir = "keys";
  std::string download_dir = "download";
  std::string download_url;
  int fanout = 0;
};

}  // namespace allot::config
