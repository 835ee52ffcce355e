// What a submitter can send to the JSON API.
#include <algorithm>

#include "api/endpoints.h"
#include "api/submission_reader.h"
#include "base/text.h"
#include "fuzz/targets.h"
#include "project/files/privacy.h"
#include "project/submitters/file_store.h"

namespace allot::fuzz {
namespace {

Seeds submission_seeds() {
  Seeds seeds{
      R"({"app": "a", "batch": "b", "count": 3, "arguments": ["{n}", {"base64": "/w=="}], "memory": 5e8, "quorum": 2})",
      R"({"app": "a", "table": {"name": "t.csv", "sha256": "@"}, "command_line": "{x}", "decimal_comma": true, "runtime": 9})",
      R"({"app": "a", "each": {"name": "in", "entries": [{"path": "d/e/f", "sha256": "@", "executable": true},)"
      R"( {"path": "d/g", "folder": true}]}, "outputs": ["out"], "output_limit": 100, "request_id": "r"})",
      R"({"app": "a", "dry_run": true, "inputs": [{"name": "x", "size": 7}],)"
      R"( "jobs": [{"label": "j", "arguments": ["1"], "inputs": [{"name": "y", "sha256": "@"}]}, {}]})"};
  for (std::string& seed : seeds) seed = replace_all(seed, "@", std::string(64, 'a'));
  return seeds;
}

bool run_submission(std::string_view input) {
  const fs::path workspace = "/store/workspace";
  try {
    const api::Json body = api::from_wire(input, api::Message::request);
    const api::RemoteSubmission read = api::read_submission(body, workspace);
    expect(api::from_wire(api::to_wire(body), api::Message::request) == body,
           "the JSON can be written again");
    for (const auto& [path, placement] : read.layout) {
      expect(project::lies_inside(workspace / path, workspace) &&
                 !contains(path, std::string(1, '\0')),
             "a path stays inside");
      const fs::path parent = fs::path(path).parent_path();
      expect(parent.empty() || read.layout.at(parent).is_folder, "a path lies in a folder");
      expect(placement.is_folder || project::is_sha256(placement.sha256) || read.request.dry_run,
             "a file has a digest");
    }
    std::vector<fs::path> used = read.request.inputs;
    used.insert(used.end(), {read.request.sweep.each, read.request.sweep.table});
    for (const project::JobSpec& job : read.request.jobs)
      std::ranges::transform(job.inputs, std::back_inserter(used), &project::InputSpec::source);
    for (const fs::path& path : used)
      expect(path.empty() || read.layout.contains(path.lexically_relative(workspace)),
             "only laid-out files are read");
    expect(read.request.input_template.empty() && read.request.output_template.empty(),
           "no template is read from a path");
    return true;
  } catch (const project::SubmitError&) {
    return false;
  }
}

Seeds address_seeds() {
  return {"GET batches/b/jobs?limit=5&state=done",
          "GET batches/b/outputs/j%201/d/e%2Ff",
          "PUT files/abc?size=9&offset=3",
          "DELETE batches/b",
          "POST files/query",
          "GET jobs/j"};
}

bool run_address(std::string_view input) {
  const auto call_for = [](std::string_view method, std::string_view address) {
    return api::call_at(method, address.substr(0, address.find('?')),
                        http::decode_form(after(address, "?")));
  };
  try {
    const std::string_view method = input.substr(0, input.find(' '));
    const api::Call call = call_for(method, after(input, " "));
    const api::Call again = call_for(method, api::address_of(call));
    expect(again.operation == call.operation && again.names == call.names,
           "an address leads to its call");
    expect(call.whole("limit", 1, 1, 500) <= 500, "a number keeps to its bounds");
    return true;
  } catch (const project::SubmitError&) {
    return false;
  }
}

}  // namespace

const Target submissions{"submissions", submission_seeds, run_submission};
const Target addresses{"addresses", address_seeds, run_address};

}  // namespace allot::fuzz
