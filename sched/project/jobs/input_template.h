// The stock input template: the files of a job, its figures, and whatever else it tells the client.
#pragma once

#include <string>
#include <vector>

#include "base/files.h"
#include "project/jobs/figures.h"

namespace allot::project {

// Texts hold finished XML, an element to a line, as the client's parser needs it.
struct InputTemplate {
  struct File {
    std::string fixed_name;            // Empty if the submitter supplies the file or its name.
    std::vector<std::string> folders;  // The URLs of other servers' folders that hold the file.
    std::string checksums;             // For such a file.
    bool gzip = false;                 // Clients fetch a compressed copy.
    std::string flags;
    std::string open_name;       // Empty for the file's own name.
    std::string reference;       // The rest of its <file_ref>.
    bool is_submitters = false;  // Its open name is, which must then pass as any input's does.
  };

  std::string name;  // Of its file, for messages.
  std::vector<File> files;
  std::string command_line;
  Figures figures;
  int batch = 0;
  std::string other_elements;
  std::vector<std::string> warnings;  // With file and line.

  // Those that the submitter supplies, in order.
  [[nodiscard]] std::vector<const File*> places() const;
};

// Throws config::Unusable, with the file and line, for a broken one.
[[nodiscard]] InputTemplate read_input_template(const fs::path& file);
[[nodiscard]] InputTemplate read_input_template(const fs::path& name, std::string text);

}  // namespace allot::project
