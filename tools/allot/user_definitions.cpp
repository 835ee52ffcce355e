#include "user_definitions.h"

#include "cli/submitter_commands.h"
#include "cli/user_commands.h"
#include "units.h"

namespace allot {
namespace {

void define_submitter_commands(CLI::App& users, const cli::Context& context, UserArguments& args) {
  CLI::App* allow = add_command(users, "allow", "Let an account submit from elsewhere");
  CLI::App* deny = add_command(users, "deny", "End that right");
  for (CLI::App* command : {allow, deny}) {
    command->add_option("email", args.email, "Its e-mail address")->required();
    command->add_option("--app", args.apps, "Only for this app; may be repeated")
        ->allow_extra_args(false)
        ->default_str("");
  }
  add_size(*allow, "--quota", args.quota, "The disk space that its batches may take")
      ->default_str("20G");
  allow->callback([&] {
    if (args.quota && *args.quota < 1e5)
      throw std::invalid_argument(
          fmt::format("--quota {0:g} is in bytes; for gigabytes, write {0:g}G", *args.quota));
    cli::allow_user(context, args.email, args.apps, args.quota);
  });
  deny->callback([&] { cli::deny_user(context, args.email, args.apps); });
  add_command(users, "submitters", "List those who may submit, with their apps and quotas")
      ->callback([&] { cli::list_submitters(context); });
}

}  // namespace

void define_user_commands(CLI::App& root, const cli::Context& context, UserArguments& args) {
  CLI::App* users =
      add_command(root, "user", "Manage volunteers and submitters")->require_subcommand(1);
  CLI::App* add = add_command(*users, "add", "Add a trusted account and print its key");
  add->add_option("email", args.email, "Its e-mail address")->required();
  add->add_option("--name", args.name, "Its display name");
  add->callback([&] { cli::add_user(context, args.email, args.name); });
  for (const bool trusted : {true, false}) {
    CLI::App* mark = add_command(
        *users, trusted ? "trust" : "distrust",
        trusted ? "Take an account's results without a second opinion" : "End that trust");
    mark->add_option("email", args.email, "Its e-mail address")->required();
    mark->callback([&, trusted] { cli::trust_user(context, args.email, trusted); });
  }

  define_submitter_commands(*users, context, args);

  CLI::App* list = add_command(*users, "list", "List the accounts");
  list->add_option("text", args.name, "Only those with this in their address or name");
  list->callback([&] { cli::list_users(context, args.name); });

  CLI::App* reset =
      add_command(*users, "reset-key", "End an account's key and password, and print a new key");
  reset->add_option("email", args.email, "Its e-mail address")->required();
  reset->callback([&] { cli::reset_key(context, args.email); });

  CLI::App* remove =
      add_command(*users, "delete", "Delete an account, its hosts and its personal data");
  remove->add_option("email", args.email, "Its e-mail address")->required();
  remove->add_flag("--yes", args.confirmed, "Do not ask first");
  remove->callback([&] { cli::delete_user(context, args.email, args.confirmed); });
}

}  // namespace allot
