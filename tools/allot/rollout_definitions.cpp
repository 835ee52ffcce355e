// The command line of `allot version list`, `rollout`, `deprecate` and `restore`.
#include <fmt/format.h>

#include "base/text.h"
#include "definitions.h"

namespace allot {
namespace {

std::string read_percentage(std::string& text) {
  const std::string typed = text;
  if (text.ends_with('%')) text.pop_back();
  const auto share = to_number(text);
  return share && *share >= 0 && *share <= Rollout::whole
             ? ""
             : fmt::format("{} is not a percentage from 0 to 100, such as 5", typed);
}

CLI::App* add_command_on_version(CLI::App& versions, const char* name, const char* description,
                                 RolloutArguments& args) {
  CLI::App* command = add_command(versions, name, description);
  command->add_option("target", args.target, "A version's id, as in AV#12, or an app")->required();
  command->add_option("version", args.version, "With an app: its number, such as 1.05");
  return command;
}

}  // namespace

void add_staging_options(CLI::App& command, cli::Staging& staging) {
  command.add_option("--share", staging.share, "Give it to this percentage of the hosts only")
      ->transform(CLI::Validator(read_percentage, ""))
      ->type_name("PERCENT")
      ->default_str("");
  command.add_flag(
      "--auto", staging.automatic,
      "Let the share grow while it is no worse, and halt it if it is; from 5% by default");
}

void define_rollouts(CLI::App& versions, const cli::Context& context, RolloutArguments& args) {
  CLI::App* list = add_command(versions, "list", "Show each version beside its predecessor");
  list->add_option("app", args.target, "Only this app's");
  list->add_flag("--all", args.all, "Also the versions that were replaced long ago");
  list->callback([&] { inquiry::list_versions(context, args.target, args.all); });

  CLI::App* rollout = add_command(versions, "rollout", "Give a version to a share of the hosts");
  rollout->add_option("app", args.target, "The app's name")->required();
  rollout->add_option("version", args.version, "Such as 1.05; it may be published later")
      ->required();
  add_staging_options(*rollout, args.staging);
  rollout->callback([&] { cli::roll_out(context, args.target, args.version, args.staging); });

  CLI::App* deprecate = add_command_on_version(versions, "deprecate", "Withdraw a version", args);
  deprecate->add_flag("--recall", args.recall, "Also abort its tasks, and have them replaced");
  deprecate->callback(
      [&] { cli::deprecate_version(context, args.target, args.version, args.recall); });

  add_command_on_version(versions, "restore", "Undo a withdrawal", args)->callback([&] {
    cli::restore_version(context, args.target, args.version);
  });
}

}  // namespace allot
