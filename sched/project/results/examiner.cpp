#include "project/results/examiner.h"

#include <algorithm>
#include <stdexcept>

#include "db/stock/life_cycle.h"
#include "project/files/storage.h"
#include "project/results/outputs.h"
#include "project/results/templates.h"

namespace allot::project {
namespace {

bool same_output(const Output& a, const Output& b) {
  constexpr std::size_t gzip_header = 10;  // It holds the time and the operating system.
  if (!a.compared) return true;
  if (!a.is_present() || !b.is_present()) return a.is_present() == b.is_present();
  return same_content(a.path, b.path, a.gzipped ? gzip_header : 0);
}

class JobExaminer {
 public:
  JobExaminer(db::Connection& connection, const Workunit& workunit, const Handling& handling,
              const Scripts& scripts)
      : connection_(connection),
        workunit_(workunit),
        handling_(handling),
        scripts_(scripts),
        project_(scripts.project) {}

  [[nodiscard]] bool is_sound(const Result& result) const {
    if (!has_its_files(result)) return false;
    return !handling_.has_checker || verdict_of("checker", files_of(result),
                                                [&](const Result& one) { return files_of(one); });
  }

  [[nodiscard]] bool agree(const Result& a, const Result& b) const {
    if (handling_.comparison == Comparison::accept_all) return true;
    if (handling_.comparison == Comparison::bitwise)
      return std::ranges::equal(outputs_of(project_, a), outputs_of(project_, b), same_output);
    return verdict_of("validator", files_of(a, b),
                      [&](const Result& one) { return files_of(one, one); });
  }

 private:
  using Files = std::vector<std::string>;

  [[nodiscard]] Files files_of(const Result& result) const {
    return paths_for_scripts(project_, result);
  }

  [[nodiscard]] Files files_of(const Result& a, const Result& b) const {
    Files files = files_of(a);
    std::ranges::move(files_of(b), std::back_inserter(files));
    return files;
  }

  [[nodiscard]] bool has_its_files(const Result& result) const {
    const std::vector<Output> outputs = outputs_of(project_, result);
    if (outputs.empty())
      return !OutputTemplate(project_.directory / workunit_.output_template).has_files();
    const fs::path uploads = project_.directory / project_.options.upload_dir;
    if (!fs::is_directory(uploads)) throw std::runtime_error(uploads.string() + " is missing");
    return std::ranges::all_of(outputs, [&](const Output& output) {
      return output.is_present() ? seal_and_verify(project_, output)
                                 : output.optional && !output.reported;
    });
  }

  // 3 is how a script tells the stock validator to try later. The others are a shell's way of
  // saying that a command is missing or was killed, which is no fault of the volunteer's.
  [[nodiscard]] ScriptEnding ask(std::string_view role, Files files) const {
    ScriptEnding ending = scripts_.run(role, std::move(files));
    if (ending.status == 3 || ending.status >= 126)
      throw std::runtime_error(fmt::format("the {} of {} {}", role, scripts_.app, ending.text()));
    return ending;
  }

  // `trial` gives the arguments with which the script should accept a good result.
  [[nodiscard]] bool verdict_of(std::string_view role, const Files& files,
                                const std::function<Files(const Result&)>& trial) const {
    const std::string digest = file_md5(script_path(project_, scripts_.app, role));
    const ScriptEnding ending = ask(role, files);
    if (db::is_proven_script(connection_, workunit_.app, digest)) return ending.status == 0;
    const auto is_accepted = [&](const Result& result) {
      return result.succeeded() && has_its_files(result) && trial(result) != files &&
             ask(role, trial(result)).status == 0;
    };
    if (ending.status != 0 && std::ranges::none_of(workunit_.results, is_accepted)) {
      throw std::runtime_error(fmt::format(
          "the {0} of {1} has never accepted a result, and {2}; replace it with `allot app set {1} "
          "--{0} FILE`, or have it believed with `allot app set {1} --confirm-scripts`",
          role, scripts_.app, ending.text()));
    }
    db::prove_script(connection_, workunit_.app, digest);
    return ending.status == 0;
  }

  db::Connection& connection_;
  const Workunit& workunit_;
  Handling handling_;
  const Scripts& scripts_;
  const config::Project& project_;
};

}  // namespace

policy::Examiner examiner_for(db::Connection& connection, const Workunit& workunit,
                              const Handling& handling, const Scripts& scripts) {
  const JobExaminer examiner(connection, workunit, handling, scripts);
  return {[examiner](const Result& result) { return examiner.is_sound(result); },
          [examiner](const Result& a, const Result& b) { return examiner.agree(a, b); }};
}

void confirm_scripts(db::Connection& connection, const config::Project& project, const App& app) {
  for (const std::string_view role : {"checker", "validator"}) {
    if (const fs::path script = script_path(project, app.name, role); fs::exists(script))
      db::prove_script(connection, app.id, file_md5(script));
  }
}

}  // namespace allot::project
