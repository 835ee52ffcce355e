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
}

}  // namespace allot
