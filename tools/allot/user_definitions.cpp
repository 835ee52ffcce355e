#include "user_definitions.h"

#include "cli/user_commands.h"

namespace allot {

void define_user_commands(CLI::App& root, const cli::Context& context, UserArguments& args) {
  CLI::App* users = add_command(root, "user", "Manage volunteers")->require_subcommand(1);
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
