// The file that lists a collected batch's jobs, for a spreadsheet or a script.
#pragma once

#include <cstdio>
#include <memory>
#include <string>
#include <vector>

#include "api/json.h"
#include "base/files.h"

namespace allot::batches {

inline constexpr const char* manifest_name = "manifest.csv";

// The name of the file or folder that the job was made from, if any.
[[nodiscard]] std::string source_of(const api::Json& job);

// Adds those of the job's row that `columns` lacks.
void add_columns_of(const api::Json& job, std::vector<std::string>& columns);

// The first job in the folder's manifest, or nothing if there is none. Throws if the folder has a
// file of that name which is not a manifest.
[[nodiscard]] std::string first_job_listed_in(const fs::path& folder);

class Manifest {
 public:
  Manifest(const fs::path& folder, std::vector<std::string> columns);

  // `folder` is empty if its outputs were not copied.
  void add(const api::Json& job, const std::string& folder);

  // Until then, an earlier manifest stays as it is.
  void finish();

 private:
  void write(const std::vector<std::string>& cells);

  fs::path path_;
  fs::path draft_;
  std::vector<std::string> columns_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{nullptr, std::fclose};
};

}  // namespace allot::batches
