#include "support/servers/task_slot.h"

#include <fstream>

#include "base/text.h"
#include "project/sweeps/command_line.h"

namespace allot::test {

Process TaskSlot::start(const std::string& script, const std::string& argument) const {
  if (!fs::exists(path("allot_program"))) write_file(path("allot_program"), "program");
  write_file(path("program"), "#!/bin/sh\n" + script, fs::perms::owner_all);
  write_file(path("boinc_mmap_file"), std::string(8192, '\0'));
  return Process({.arguments = {sibling_program("allot-wrapper"), argument},
                  .directory = path(""),
                  .output = path("stderr.txt")});
}

std::vector<std::optional<std::string>> TaskSlot::run(const fleet::Reply& reply,
                                                      const config::Project& project) const {
  fs::create_directories(path("../../projects"));
  for (const xml::Element& info : reply.all("file_info")) {
    const std::string file(after(info["url"].text(), "/download/"));
    if (file.empty()) continue;
    const fs::path copy = path("../../projects") / info["name"].text();
    fs::copy_file(project.directory / "download" / file, copy);
    if (info["executable"]) fs::permissions(copy, fs::perms::owner_all);
  }
  Command command{.directory = path(""), .output = path("stderr.txt")};
  for (const char* owner : {"app_version", "workunit"}) {
    for (const xml::Element& reference : reply[owner].children("file_ref")) {
      const std::string file = "../../projects/" + reference["file_name"].text();
      if (reference["main_program"]) {
        command.arguments.push_back(path(file));
        write_file(path(reference["file_name"].text()), "<soft_link>" + file + "</soft_link>\n");
      } else {
        write_file(path(reference["open_name"].text()),
                   reference["copy_file"] ? read_file(path(file))
                                          : "<soft_link>" + file + "</soft_link>\n");
      }
    }
  }
  const std::string state = "<line>" + reply["workunit"]["command_line"].text() + "</line>";
  std::ranges::move(project::client_words(xml::Document(state).top()["line"].text()),
                    std::back_inserter(command.arguments));
  Process(command).require_success();

  std::vector<std::optional<std::string>> outputs;
  for (const xml::Element& reference : reply["result"].children("file_ref")) {
    const fs::path file = path(reference["open_name"].text());
    if (!file.has_filename()) continue;
    outputs.push_back(fs::exists(file) ? std::optional(read_file(file)) : std::nullopt);
  }
  return outputs;
}

void TaskSlot::order(const std::string& message) const {
  std::fstream file(path("boinc_mmap_file"));
  file.seekp(1) << message << '\0' << std::flush;
  file.seekp(0) << '\1';
}

}  // namespace allot::test
