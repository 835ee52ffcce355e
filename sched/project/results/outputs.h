// The files that a stored job or result names.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "config/project.h"
#include "model/jobs/workunit.h"

namespace allot::project {

struct Output {
  struct Report {
    std::optional<double> size;
    std::string md5;
  };

  fs::path path;             // Where it is uploaded to.
  std::string logical_name;  // May be a pattern, if the wrapper packs it.
  Bytes limit;
  bool optional = false;
  bool compared = true;
  bool gzipped = false;
  bool beside = false;  // Standard output that nobody asked for. It is kept, and no script gets it.
  bool packed_by_wrapper = false;  // If it is more than one plain file.
  std::optional<Report> reported;

  // An optional output counts only if the report names it, so that none can be added afterwards.
  [[nodiscard]] bool is_present() const;
  [[nodiscard]] bool is_archive() const;
};

// In the template's order. Throws if a name would lead out of its folder.
[[nodiscard]] std::vector<Output> outputs_of(const config::Project& project, const Result& result);

// Makes sure that nobody can change the file any more. Then says whether it is the one that was
// reported and, if it is an archive, holds nothing but that output.
[[nodiscard]] bool seal_and_verify(const config::Project& project, const Output& output);

// For a verified archive. What `folder` has already stays as it is.
void unpack(const config::Project& project, const Output& output, const fs::path& folder);

// Of those that are present. An archive is unpacked: a folder is given by its own path, and a
// pattern by that of a folder that holds the matches.
[[nodiscard]] std::vector<std::string> paths_for_scripts(const config::Project& project,
                                                         const Result& result);

// The paths in the folder of that result's answer, by the numbers of its outputs.
[[nodiscard]] std::vector<std::string> answer_names(const config::Project& project,
                                                    const Result& result);

// A submitter's shared inputs are named so, since their names must not tell their checksums.
inline constexpr std::string_view submitted_input_prefix = "allot_shared_";

struct InputFile {
  std::string name;
  bool is_served_here = false;
  bool belongs_to_jobs = false;  // It came with them, and is not the admin's own.
  bool is_shared = false;        // So the end of one job leaves it.
};

// The stock tools may have left a compressed copy and a checksum beside an input.
inline constexpr std::array input_endings{"", ".gz", ".md5"};

[[nodiscard]] std::vector<InputFile> inputs_of(const config::Project& project,
                                               const std::string& workunit_xml);

// But for those marked <no_delete/>.
void delete_uploads(const config::Project& project, const Result& result);

// Removes the inputs and uploads that are ready for it, but for those marked <no_delete/>.
void delete_files(const config::Project& project, const Workunit& workunit);

}  // namespace allot::project
