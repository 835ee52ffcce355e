#include "config/option_table.h"

namespace allot::config {

Topics project_topics(Options& options) {
  return {
      {"Project",
       {
           {"master_url", &options.master_url, "the address that volunteers attach to"},
           {"long_name", &options.long_name, "the name that volunteers see"},
           {"db_host", &options.database.host,
            "`host`, `host:port` or the path of a socket; empty or `localhost` is the default "
            "socket"},
           {"db_name", &options.database.name, "the database"},
           {"db_user", &options.database.user, "its account"},
           {"db_passwd", &options.database.password, "that account's password"},
           {"key_dir", &options.key_dir,
            "holds `code_sign_public`; for a replaced key, also `old_key_N`, `signature_N` and "
            "`signature_stripped_N`"},
           {"download_dir", &options.download_dir, "where programs and input files are published"},
           {"download_url", &options.download_url, "that folder's address"},
           {"uldl_dir_fanout", &options.fanout,
            "how many hashed folders the files are spread over"},
       }}};
}

}  // namespace allot::config
