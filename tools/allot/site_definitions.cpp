#include "site_definitions.h"

namespace allot {
namespace {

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
  CLI::Option* host =
      init->add_option("--db-host", wanted.database.host,
                       "HOST[:PORT] of your own database server; by default a private one");
  init->add_option("--db-name", wanted.database.name, "The database on it")->needs(host);
  init->add_option("--db-user", wanted.database.user, "The account on it")->needs(host);
  add_path(*init, "--db-password-file", wanted.password_file,
           "Holds that account's password; by default a random one")
      ->needs(host);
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
               "Stay until a signal comes or a server ends, then stop them all");
  up->callback([&] { cli::up(context, args.clients, args.foreground); });

  add_command(root, "down", "Stop what `up` started")->callback([&] { cli::down(context); });
}

}  // namespace allot
