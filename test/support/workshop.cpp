#include "support/workshop.h"

#include "base/clock.h"
#include "base/digest.h"
#include "base/text.h"
#include "daemons/life_cycle.h"
#include "support/servers/task_slot.h"

namespace allot::test {

fleet::UploadCertificate Workshop::Volunteer::output(std::size_t index) const {
  return fleet::certificates_for(reply, reply.tasks().at(0)).at(index);
}

Workshop::Workshop(const std::string& options) {
  configure(
      "<allot_life_cycle/><allot_finish_batches>0</allot_finish_batches>"
      "<allot_limit_risk>0</allot_limit_risk><max_wus_to_send>500</"
      "max_wus_to_send>" +
      options);
  add_version();
}

void Workshop::add_jobs(int count) {
  for (int i = 0; i < count; ++i) write_file(folder() / "in" / std::to_string(i), "input");
  project::submit(database(), files(),
                  {.app = "app",
                   .batch = "b",
                   .jobs = project::jobs_of({.each = folder() / "in"}),
                   .outputs = {"out"},
                   .figures = {.quorum = 2}});
}

Run Workshop::allot(const std::string& words) const {
  return run({.arguments = {"sh", "-c", R"(exec "$0" )" + words, sibling_program("allot")},
              .directory = folder()});
}

std::string Workshop::types(const std::string& words) const {
  const Run result = allot(words);
  if (result.status != 0) throw std::runtime_error(words + ": " + result.output);
  return result.output;
}

Workshop::Volunteer Workshop::new_volunteer(bool trusted) {
  if (!trusted) return {new_computer()};
  const std::string name = fmt::format("trusted{}", ++trusted_accounts_);
  return {{.key = std::string(trim(types(fmt::format("user add {}@example.org", name)))),
           .name = name}};
}

Workshop::Volunteer Workshop::second_host_of(const Volunteer& volunteer) {
  return {{.key = volunteer.computer.key, .name = volunteer.computer.name + "-second"}};
}

std::size_t Workshop::fetch(Volunteer& volunteer) {
  volunteer.computer.seconds = 1e7;
  volunteer.computer.cpus = 64;
  volunteer.reply = call(volunteer.computer);
  volunteer.computer.seconds = 0;
  return volunteer.reply.tasks().size();
}

project::UploadReply Workshop::upload(const std::string& request) {
  return post_upload(files(), request, [&](const std::string& name) {
    return db::need_for_upload(database(), name);
  });
}

void Workshop::upload_all(const Volunteer& volunteer, const std::string& output) {
  for (const std::string& task : volunteer.reply.tasks()) {
    for (const fleet::UploadCertificate& file : fleet::certificates_for(volunteer.reply, task)) {
      const project::UploadReply reply = upload(fleet::upload_request(file, output));
      if (!reply.message.empty()) throw std::runtime_error(reply.message + reply.cause);
    }
  }
}

void Workshop::report(Volunteer& volunteer, const std::string& output, int exit_status) {
  volunteer.computer.finish_all(exit_status);
  for (fleet::FinishedTask& task : volunteer.computer.finished) {
    for (const fleet::UploadCertificate& file : fleet::certificates_for(volunteer.reply, task.name))
      task.files.push_back({file.name, output.size(), md5_hex(output)});
  }
  execute("UPDATE result SET sent_time = sent_time - 100 WHERE server_state = 4");
  call(volunteer.computer);
}

void Workshop::deliver(Volunteer& volunteer, const std::string& output) {
  upload_all(volunteer, output);
  report(volunteer, output);
}

Workshop::Volunteer Workshop::take_jobs(const std::string& output) {
  Volunteer volunteer = new_volunteer();
  if (fetch(volunteer) == 0) throw std::runtime_error("no job: " + volunteer.reply.messages());
  if (!output.empty()) upload_all(volunteer, output);
  return volunteer;
}

void Workshop::run_jobs(const std::string& output, int exit_status) {
  Volunteer volunteer = take_jobs(output);
  report(volunteer, output, exit_status);
}

void Workshop::run_task(bool trusted) {
  Volunteer host = new_volunteer(trusted);
  host.computer.seconds = 1;
  host.reply = call(host.computer);
  host.computer.seconds = 0;
  if (host.reply.tasks().size() != 1) throw std::runtime_error("the host did not get one task");
  const auto outputs = TaskSlot().run(host.reply, files());
  host.computer.finish_all();
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (!outputs[i]) continue;
    const std::string content = outputs[i].value_or("");
    if (const auto reply = upload(fleet::upload_request(host.output(i), content));
        !reply.message.empty())
      throw std::runtime_error(reply.message + reply.cause);
    host.computer.finished[0].files.push_back(
        {host.output(i).name, content.size(), md5_hex(content)});
  }
  call(host.computer);
  settle();
}

void Workshop::settle(Seconds ahead) {
  story += run_work(daemons::life_cycle_work, later(current_time(), ahead));
}

std::string Workshop::script(const std::string& name, const std::string& text) {
  write_file(folder() / name, "#!/bin/sh\r\n" + text + "\r\n");
  return folder() / name;
}

void Workshop::handle_by(const project::Handlers& handlers) {
  project::set_handlers(database(), files(), "app", handlers);
}

std::string Workshop::fates() {
  return query<std::string>(
      "SELECT GROUP_CONCAT(outcome, validate_state ORDER BY id SEPARATOR ' ') FROM result");
}

std::ptrdiff_t Workshop::files_in(const char* name) const {
  return std::ranges::count_if(fs::recursive_directory_iterator(folder() / name),
                               [](const auto& entry) { return entry.is_regular_file(); });
}

}  // namespace allot::test
