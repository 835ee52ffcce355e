// The commands that look into a project, and those that act on a host.
#include "definitions.h"

namespace allot {
namespace {

void define_explain(CLI::App& root, const cli::Context& context, InquiryArguments& args) {
  inquiry::Question& question = args.question;
  CLI::App* explain =
      add_command(root, "explain", "Show a decision and its reasons; change nothing");
  CLI::App* subject = explain->add_option_group("Subject")->require_option(0, 1);
  CLI::Option* request = add_path(*subject, "request", question.request, "A saved request");
  subject->add_option("--host", question.host, "A host's id: its last request and contacts")
      ->check(CLI::PositiveNumber)
      ->default_str("");
  CLI::Option* job = subject->add_option("--job", question.job, "A job's name or id: why it waits");
  CLI::Option* batch = subject->add_option("--batch", args.batch,
                                           "A batch's name: why its jobs wait, and the cures");
  explain
      ->add_option("--set", question.changes,
                   "Try NAME=VALUE for an option or a request's element; may be repeated")
      ->allow_extra_args(false)
      ->default_str("");
  explain
      ->add_option("--user", question.user,
                   "An account's address or id: each of its hosts. With a request: its sender")
      ->excludes(job, batch, subject->get_option("--host"));
  explain->add_option("--hosts", question.hosts_tried, "How many recent hosts to offer a job to")
      ->check(CLI::Range(1, 100'000))
      ->excludes(request, subject->get_option("--host"));
  explain->add_option("--seed", question.seed, "Draws the random factors");
  explain->add_flag("--log", question.with_log, "Add the log's lines, in full")->excludes(job);
  batch->excludes(explain->get_option("--set"), explain->get_option("--seed"),
                  explain->get_option("--log"));
  explain->callback([&context, &args, subject, batch] {
    if (subject->count_all() == 0 && args.question.user.empty())
      throw std::invalid_argument("a request's file, --host, --user, --job or --batch is required");
    *batch ? batches::explain(context, args.batch, args.question.hosts_tried)
           : inquiry::explain(context, args.question);
  });
}

void define_host_commands(CLI::App& root, const cli::Context& context, InquiryArguments& args) {
  CLI::App* hosts = add_command(root, "hosts", "List the hosts, with their results");
  hosts->add_option("name", args.hosts.name, "Only those whose name holds this text");
  hosts->add_flag("--failing", args.hosts.failing,
                  "Only those whose last five results were errors or invalid");
  hosts->add_flag("--silent", args.hosts.silent,
                  "Only those that have tasks, and should have called long ago");
  hosts->add_option("--user", args.hosts.email, "Only those of the account with this address");
  hosts->callback([&] { inquiry::list_hosts(context, args.hosts); });

  using enum inquiry::HostChange;
  CLI::App* host = add_command(root, "host", "Keep a host from work")->require_subcommand(1);
  const auto add = [&](const char* name, inquiry::HostChange change, const char* description) {
    CLI::App* command = add_command(*host, name, description);
    command->add_option("id", args.host, "The host's id")->required()->default_str("");
    return command->callback([&context, &args, change] {
      inquiry::change_host(context, HostId{args.host}, args.lets_finish ? wind_down : change);
    });
  };
  add("block", block, "Turn a host's requests away, and give its tasks to others");
  add("drain", drain, "Give a host's tasks to others, and send it no more")
      ->add_flag("--finish", args.lets_finish, "Let it finish the tasks that it has");
  add("unblock", restore, "Give a blocked or drained host work again");
}

}  // namespace

void define_inquiries(CLI::App& root, const cli::Context& context, InquiryArguments& args) {
  CLI::App* check =
      add_command(root, "check", "List what is wrong with the project, with the cures");
  add_path(*check, "--config", args.candidate, "Try this file in place of config.xml")
      ->check(CLI::ExistingFile);
  check->callback([&] { inquiry::check(context, args.candidate); });

  add_command(root, "reservations", "List the booked reservations, their hosts and their tasks")
      ->callback([&] { inquiry::list_reservations(context); });
  define_explain(root, context, args);
  define_host_commands(root, context, args);
}

}  // namespace allot
