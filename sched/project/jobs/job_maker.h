// From a submission to the rows and files of its jobs.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "db/batches/batches.h"
#include "project/apps/abilities.h"
#include "project/jobs/batch_spec.h"
#include "project/jobs/job_inputs.h"
#include "project/jobs/submit_error.h"

namespace allot::project {

// A staged file, and the name that it needs in the download folder.
struct Publication {
  StagedFile file;
  std::string name;
};

struct MadeJob {
  db::NewJob rows;
  std::vector<Publication> files;  // Its own.
};

// If the app's versions take instructions, a job's arguments and the names of its files go into
// those. Otherwise the client has to carry them, and what it cannot is refused. Everything throws
// SubmitError, or an error of the file that it could not read.
class JobMaker {
 public:
  JobMaker(const config::Project& project, const BatchSpec& spec, AppId app, Abilities abilities,
           TimePoint now);

  // Without `staging`, these two only measure the files. The first must come before any job.
  void read_shared_inputs(Staging* staging);
  [[nodiscard]] std::vector<JobInput> read_own_inputs(const JobSpec& job, Staging* staging);

  [[nodiscard]] std::vector<Publication> shared_files() const;
  [[nodiscard]] const OutputTemplate& outputs() const { return outputs_; }
  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }
  [[nodiscard]] bool gives_instructions() const { return abilities_.takes_instructions; }

  // The same for the same request, whenever it is made.
  [[nodiscard]] std::string fingerprint() const;

  [[nodiscard]] MadeJob make(const JobSpec& job, const std::vector<JobInput>& own_inputs,
                             const std::string& name, int batch);

 private:
  struct Description;

  [[nodiscard]] bool may_have_client_use(const std::string& name) const;
  [[nodiscard]] SubmitError unsupported(std::string_view what) const;
  [[nodiscard]] OutputTemplate settle_outputs() const;
  void check_outputs(const OutputTemplate& outputs) const;
  [[nodiscard]] db::NewJob bare_job(const JobSpec& job, std::vector<std::string>& warnings) const;
  [[nodiscard]] const InputTemplate& template_of(const JobSpec& job) const;
  [[nodiscard]] const OutputTemplate& outputs_for(const JobSpec& job) const;
  [[nodiscard]] std::vector<JobInput> list(const JobSpec& job, std::span<const InputSpec> inputs,
                                           std::size_t first_place) const;
  [[nodiscard]] const InputTemplate::File* place_at(const JobSpec& job, std::size_t index) const;
  void read_shared(JobInput& input, bool gzip, Staging* staging) const;
  void read_common(JobInput& input, bool gzip, Staging* staging);
  [[nodiscard]] std::string mark_of(const StagedFile& file) const;
  [[nodiscard]] std::string shared_name(const JobInput& input) const;
  [[nodiscard]] std::string fixed_source(const InputTemplate::File& file) const;
  void describe_input(Description& text, const JobInput& input, const InputTemplate::File* place,
                      const std::string& stored_name, bool shared) const;
  void claim_name(Description& text, const std::string& name, bool through_client) const;
  [[nodiscard]] std::string command_line(const Description& text, const JobSpec& job) const;

  const config::Project& project_;
  const BatchSpec& spec_;
  AppId app_;
  TimePoint now_;
  Abilities abilities_;
  InputTemplate template_;  // Empty if there is none.
  std::vector<std::string> warnings_;
  OutputTemplate outputs_;
  ResultWriter writer_;
  db::NewJob common_;
  std::vector<JobInput> shared_;

  // The common files that have been read, by source, name and compression.
  using CommonFiles = std::map<std::tuple<fs::path, std::string, bool>, JobInput>;
  CommonFiles staged_common_;
  CommonFiles measured_common_;
};

}  // namespace allot::project
