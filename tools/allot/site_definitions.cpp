#include "site_definitions.h"

namespace allot {
namespace {

void add_database_options(CLI::App& command, cli::DatabaseChoice& wanted, const char* password) {
  CLI::Option* host =
      command.add_option("--db-host", wanted.login.host,
                         "HOST[:PORT] of your own database server; by default a private one");
  command.add_option("--db-name", wanted.login.name, "The database on it")->needs(host);
  command.add_option("--db-user", wanted.login.user, "The account on it")->needs(host);
  add_path(command, "--db-password-file", wanted.password_file, password)->needs(host);
}

void define_backups(CLI::App& root, const cli::Context& context, SiteArguments& args) {
  CLI::App* backup = add_command(root, "backup", "Save the running project in one private file");
  add_path(*backup, "file", args.backup, "The file to write")->required();
  backup->callback([&] { cli::back_up(context, args.backup); });

  CLI::App* restore = add_command(root, "restore", "Make a project from a backup");
  add_path(*restore, "file", args.backup, "The backup")->required();
  add_path(*restore, "folder", args.folder, "A new or empty folder")->required();
  add_database_options(*restore, args.database, "Holds that account's password");
  restore->callback([&] { cli::restore(context, args.backup, args.folder, args.database); });
}

void define_init(CLI::App& root, const cli::Context& context, SiteArguments& args) {
  cli::NewProject& wanted = args.project;
  CLI::App* init = add_command(root, "init", "Create a project's folder, keys and configuration");
  init->add_option("--url", wanted.url, "The address that volunteers attach to")->required();
  init->add_option("--name", wanted.name, "The name that volunteers see");
  init->add_option("--web-server", wanted.web_server,
                   "nginx or apache, to use your own; by default a private nginx")
      ->check(CLI::IsMember({"private", "nginx", "apache"}));
  init->add_option("--listen", wanted.listen,
                   "Where your own web server finds the scheduler: HOST:PORT or a socket's path");
  CLI::Option* certificate = add_path(*init, "--cert", wanted.certificate,
                                      "Your own certificate for an https URL, with its issuers'");
  CLI::Option* key = add_path(*init, "--key", wanted.key, "That certificate's private key");
  certificate->needs(key);
  key->needs(certificate);
  init->add_option("--acme-server", wanted.acme_server,
                   "Else the directory URL of the authority to ask; by default Let's Encrypt")
      ->excludes(certificate);
  init->add_option("--email", wanted.acme_email, "The address that this authority is given")
      ->excludes(certificate);
  add_database_options(*init, wanted.database,
                       "Holds that account's password; by default a random one");
  init->callback([&] { cli::init(context, args.project); });
}

}  // namespace

void define_site_commands(CLI::App& root, const cli::Context& context, SiteArguments& args) {
  define_init(root, context, args);
  CLI::App* up = add_command(root, "up", "Start the private MariaDB, the scheduler and nginx");
  up->add_option("--clients", args.clients,
                 "Also run this many BOINC clients here, to try the project")
      ->check(CLI::Range(0, 64))
      ->default_str("as many as last time");
  up->add_flag("--foreground", args.foreground,
               "Stay to look after the servers, and stop them when a signal comes");
  up->callback([&] { cli::up(context, args.clients, args.foreground); });

  add_command(root, "down", "Stop what `up` started")->callback([&] { cli::down(context); });
  root.add_subcommand("keep")->group("")->callback([&] { cli::keep(context); });  // For `up`.
  add_command(root, "web-server", "Print the lines for your own nginx or Apache")->callback([&] {
    cli::print_site(context);
  });
  define_backups(root, context, args);
}

}  // namespace allot
