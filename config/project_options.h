// Where the project's database and files are, and how its jobs and accounts are handled.
#pragma once

#include <set>
#include <string>

#include "model/settings.h"

namespace allot::config {

struct ProjectOptions {
  std::string master_url;
  std::string long_name;
  DatabaseLogin database;
  Seconds database_timeout{15};
  std::set<std::string, std::less<>> trusted_proxies;
  std::string key_dir = "keys";
  std::string download_dir = "download";
  std::string download_url;
  int fanout = 0;
  std::string web_server;
  std::string listen;

  std::string certificate_file;
  std::string certificate_key_file;
  std::string acme_server;
  std::string acme_email;
  int http_port = 0;
  Bytes log_limit{2e7};

  std::string upload_dir = "upload";
  std::string upload_url;
  bool unsigned_outputs = false;
  bool ignore_upload_certificates = false;
  std::string partial_upload_mode = "0664";
  std::string complete_upload_mode;
  Bytes disk_reserve{2e8};

  bool accounts_closed = false;
  bool account_rpc_closed = false;
  bool accounts_need_consent = false;
  int min_password_length = 6;

  bool life_cycle = false;
  std::string results_dir = "results";
  Bytes failed_uploads_kept{1e9};
  Seconds delete_delay{};
  bool keep_redundancy_class = false;
  int retry_priority = 0;
  int timeout_priority = 0;
};

}  // namespace allot::config
