#include "config/option_table.h"

namespace allot::config {
namespace {

Topic basic_topic(Options& options) {
  return {
      "Project",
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
          {"uldl_dir_fanout", &options.fanout, "how many hashed folders the files are spread over"},
          {"allot_web_server", &options.web_server,
           "`private` has `allot up` start an nginx; `nginx` or `apache` says that you run your "
           "own"},
          {"allot_listen", &options.listen,
           "with your own web server, where `allot up` has the scheduler listen"},
          {"cache_md5_info", Unused{},
           "`allot submit` reads each input once and keeps no checksum files"},
      }};
}

Topic private_topic(Options& options) {
  return {"Private servers",
          {
              {"allot_tls_cert", &options.certificate_file,
               "a PEM file with [your own certificate](../how-to/https.md#your-own-certificate) "
               "for an https `master_url`, followed by those of its issuers"},
              {"allot_tls_key", &options.certificate_key_file, "its private key"},
              {"allot_acme_server", &options.acme_server,
               "without those, the directory URL of the authority that [issues the "
               "certificate](../how-to/https.md#a-certificate-by-acme)"},
              {"allot_acme_email", &options.acme_email,
               "the address that this authority is given; if empty, `hostmaster` at the project's "
               "host"},
              {"allot_http_port", &options.http_port,
               "where an https project answers that authority and redirects plain HTTP; 0 means 80 "
               "with ACME, and no port with your own certificate"},
              {"allot_log_mb", Scaled{&options.log_limit, 1e6},
               "the size at which a log is [rotated](logs.md#rotation)"},
          }};
}

Topic network_topic(Options& options) {
  DatabaseLogin& login = options.database;
  return {"Several machines",
          {
              {"allot_db_fallback_hosts", &login.fallback_hosts,
               "more servers like `db_host`, with blanks between; the [first that takes "
               "writes](../how-to/clusters.md#the-database) is used"},
              {"allot_db_timeout", Scaled{&options.database_timeout},
               "seconds, from 1 to 3600, that a request "
               "[waits](../explanation/reliability.md#outage-and-overload) "
               "for its turn, and for any one answer of the database"},
              {"allot_db_tls_ca", &login.tls_authority,
               "a PEM file; the database must then speak [TLS](../how-to/clusters.md#tls), with a "
               "certificate "
               "for its name that is signed by one in this file"},
              {"allot_db_tls_cert", &login.tls_certificate,
               "our own certificate, for an account that needs one"},
              {"allot_db_tls_key", &login.tls_key, "its private key"},
              {"allot_trusted_proxy", &options.trusted_proxies,
               "an address, or a range such as `10.0.0.0/8`, whose `X-Forwarded-For` is believed"},
          }};
}

Topic upload_topic(Options& options) {
  return {
      "Uploads",
      {
          {"upload_dir", &options.upload_dir, "where output files arrive"},
          {"upload_url", &options.upload_url,
           "where clients send them; if empty, `cgi-bin/file_upload_handler` under `master_url`"},
          {"dont_generate_upload_certificates", &options.unsigned_outputs,
           "leave the names and size limits of output files unsigned"},
          {"ignore_upload_certificates", &options.ignore_upload_certificates,
           "take any file of any size from anybody"},
          {"fuh_set_initial_permission", &options.partial_upload_mode,
           "the octal mode of a file that is still arriving"},
          {"fuh_set_completed_permission", &options.complete_upload_mode,
           "the octal mode of a complete one; if empty, it is made read-only, and so cannot be "
           "sent again"},
          {"allot_disk_reserve_mb", Scaled{&options.disk_reserve, 1e6},
           "the space that is [left free](../how-to/project.md#disk-space) for the database"},
          {"fuh_debug_level", Unused{}, "refused uploads are always logged, and others never"},
      }};
}

Topic account_topic(Options& options) {
  return {"Accounts",
          {
              {"disable_account_creation", &options.accounts_closed,
               "only `allot user add` makes accounts"},
              {"disable_account_creation_rpc", &options.account_rpc_closed,
               "clients cannot make accounts, and are sent to the project's web site"},
              {"account_creation_rpc_require_consent", &options.accounts_need_consent,
               "a client must send consent to the [terms of "
               "use](../how-to/volunteers.md#terms-of-use); without terms it cannot make accounts"},
              {"min_passwd_length", &options.min_password_length,
               "the shortest password that the BOINC Manager is to accept"},
          }};
}

Topic life_cycle_topic(Options& options) {
  return {
      "Life cycle",
      {
          {"allot_finish_batches", &options.scheduling.finish_batches,
           "[pace the ends of batches](../explanation/finishing.md) and send backup copies; unless "
           "it is given, it is on exactly when `allot_life_cycle` is"},
          {"allot_life_cycle", &options.life_cycle,
           "do the work of the transitioner, validator, assimilator and file deleter; never "
           "set it beside them"},
          {"allot_results_dir", &options.results_dir,
           "where the outputs of finished jobs are kept"},
          {"allot_failed_uploads_mb", Scaled{&options.failed_uploads_kept, 1e6},
           "how much of [failed jobs' uploads](../explanation/life-cycle.md#files) is kept"},
          {"delete_delay_hours", Scaled{&options.delete_delay, 3600},
           "how long after a job's last report its inputs and uploads are kept"},
          {"hr_class_static", &options.keep_redundancy_class,
           "a job whose copies all failed stays with their redundancy class and version"},
          {"reliable_priority_on_over", &options.retry_priority,
           "the priority added to a copy that replaces another"},
          {"reliable_priority_on_over_except_error", &options.timeout_priority,
           "the same, but only while no copy has failed"},
          {"credit_by_app", Unused{}, "only the stock validator keeps credit for each app"},
      }};
}

}  // namespace

Topics project_topics(Options& options) {
  return {basic_topic(options),  private_topic(options), network_topic(options),
          upload_topic(options), account_topic(options), life_cycle_topic(options)};
}

}  // namespace allot::config
