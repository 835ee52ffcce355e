#include "support/working_project.h"

#include "base/text.h"

namespace allot::test {

WorkingProject::WorkingProject() : computer(new_computer()) {
  configure("<allot_status_password>secret</allot_status_password>");
  drop_overridden_options();
  add_version();
  submit(20);
}

Run WorkingProject::allot(std::vector<std::string> arguments) const {
  arguments.insert(arguments.begin(), sibling_program("allot"));
  return run({.arguments = arguments, .directory = folder()});
}

http::Response WorkingProject::get(const std::string& uri, const std::string& authorization) const {
  server::Instance scheduler(folder(), rpc::Lifetime::one_request);
  return respond(scheduler, {{"REQUEST_METHOD", "GET"},
                             {"REQUEST_URI", uri},
                             {"QUERY_STRING", std::string(after(uri, "?"))},
                             {"HTTP_AUTHORIZATION", authorization}});
}

void WorkingProject::define_classes(const std::string& classes) const {
  write_file(folder() / "plan_class_spec.xml", "<plan_classes>\n" + classes + "</plan_classes>\n");
}

}  // namespace allot::test
