// From a submission to the rows and files of its jobs.
#pragma once

#include <string>
#include <vector>

#include "db/batches.h"
#include "model/catalog.h"
#include "project/jobs.h"
#include "project/templates.h"

namespace allot::project {

// A file that a job needs in the download folder.
struct Publication {
  fs::path source;
  fs::path target;
};

struct MadeJob {
  db::NewJob rows;
  std::vector<Publication> files;
};

// Everything throws with a message for the admin, and writes nothing but the output template.
class JobMaker {
 public:
  JobMaker(const config::Project& project, const Submission& wanted, const App& app, TimePoint now);

  [[nodiscard]] std::size_t count() const;
  [[nodiscard]] bool has_outputs() const { return outputs_.has_files(); }

  // The same for the same request, whenever it is made.
  [[nodiscard]] std::string fingerprint() const;

  [[nodiscard]] MadeJob make(std::size_t index, const std::string& stem, int batch);

 private:
  struct Input {
    fs::path source;
    std::string logical_name;
    std::string stored_name;
    std::string checksums;
    bool shared = false;
  };
  struct Entry {
    fs::path path;
    std::string label;
  };

  void list_entries();
  void settle_figures();
  [[nodiscard]] std::vector<Input> own_inputs(const Entry& entry, const std::string& job) const;
  [[nodiscard]] std::string describe(const std::vector<Input>& inputs, std::size_t index) const;
  [[nodiscard]] InputTemplate layout_for(const std::vector<Input>& inputs) const;
  [[nodiscard]] std::string source_of(const InputTemplate::File& fixed) const;

  const config::Project& project_;
  const Submission& wanted_;
  fs::path template_file_;  // Empty if there is no input template.
  InputTemplate template_;
  OutputTemplate outputs_;
  CopyWriter writer_;
  db::NewJob common_;
  std::vector<Input> shared_;
  std::vector<Entry> entries_;
};

}  // namespace allot::project
