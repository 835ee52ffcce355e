// A project whose app runs under the wrapper, with hosts that report what the wrapper would.
#pragma once

#include <nlohmann/json.hpp>

#include "base/digest.h"
#include "support/workshop.h"
#include "wrapping/failure.h"

namespace allot::test {

struct Researcher : Workshop {
  using Json = nlohmann::json;

  // As `allot init` configures a project on loopback.
  Researcher() : Workshop("<daily_result_quota>500</daily_result_quota><send_result_abort/>") {
    write_file(folder() / "run", "#!/bin/sh\n");
    types("version add app 2 run");
  }

  [[nodiscard]] Json json(const std::string& words) const {
    return Json::parse(types("--json " + words));
  }

  // Takes every task that it may, and fails those for which `status_of` is not 0. Returns how many
  // it took.
  std::size_t work(Volunteer& host, const std::function<int(const std::string& task)>& status_of) {
    const std::size_t count = fetch(host);
    host.computer.finish_all();
    for (fleet::FinishedTask& task : host.computer.finished) {
      if (const int status = status_of(task.name); status != 0) {
        task.stderr_text = "Traceback\nValueError: caf&#195;&#169;\n" +
                           wrapping::failure_line({status, "it broke"}) + '\n';
        continue;
      }
      const fleet::UploadCertificate file = fleet::certificates_for(host.reply, task.name).at(0);
      upload(fleet::upload_request(file, "right"));
      task.files.push_back({file.name, 5, md5_hex("right")});
    }
    execute("UPDATE result SET sent_time = sent_time - 100 WHERE server_state = 4");
    call(host.computer);
    settle();
    return count;
  }

  std::size_t work(Volunteer& host, int status = 0) {
    return work(host, [status](const std::string&) { return status; });
  }

  // Of an account that is not trusted, and has had a valid result.
  [[nodiscard]] Volunteer known_volunteer() {
    Volunteer host = new_volunteer();
    execute("UPDATE user SET total_credit = 1 WHERE authenticator = '" + host.computer.key + "'");
    return host;
  }
};

}  // namespace allot::test
