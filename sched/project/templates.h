// The stock input and output templates, and the job texts that are made from them.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "config/project.h"
#include "project/keys.h"

namespace allot::project {

// Texts hold finished XML, an element to a line, as the client's parser needs it.
struct InputTemplate {
  struct File {
    std::string fixed_name;            // Empty if the submitter supplies the file.
    std::vector<std::string> folders;  // The URLs of other servers' folders that hold a fixed file.
    std::string checksums;             // For such a file.
    std::string flags;
    std::string reference;  // The inside of its <file_ref>, less the name.
  };

  std::vector<File> files;
  std::string command_line;
  std::map<std::string, double, std::less<>> figures;  // Such as "delay_bound".
  std::string other_elements;
};

// Throws config::Unusable, with the file and line, for a broken one.
[[nodiscard]] InputTemplate read_input_template(const fs::path& file);

class OutputTemplate {
 public:
  // Throws config::Unusable, with the file and line, for a broken one.
  explicit OutputTemplate(const fs::path& file);

  // For files that the program leaves in its folder under these names.
  OutputTemplate(const std::vector<std::string>& names, Bytes limit);

  [[nodiscard]] bool has_files() const { return !files_.empty(); }

  // Keeps it under a name that follows from its content, so that no later edit changes a running
  // job. Returns the path from the project's folder.
  [[nodiscard]] std::string store(const config::Project& project) const;

  // The text of one copy. `key` signs the names and size limits, if it is given.
  [[nodiscard]] std::string expand(const std::string& result_name, const std::string& upload_url,
                                   const PrivateKey* key) const;

 private:
  struct File {
    std::string name;
    Bytes limit;
    std::string rest;
  };

  [[nodiscard]] std::string render(const std::string& stem, const std::string& url,
                                   const PrivateKey* key) const;

  std::vector<File> files_;
  std::string result_;
};

// Makes the texts of a project's copies, and reads its upload key only if one needs it.
class CopyWriter {
 public:
  explicit CopyWriter(const config::Project& project) : project_(project) {}

  [[nodiscard]] std::string write(const OutputTemplate& outputs, const std::string& result_name);

 private:
  const config::Project& project_;
  std::optional<PrivateKey> key_;
};

// The text of one more copy of a stored job. Throws if its template or the key is unreadable.
[[nodiscard]] std::string output_document(const config::Project& project,
                                          const std::string& template_file,
                                          const std::string& result_name);

// What an upload's certificate is the signature of.
[[nodiscard]] std::string upload_permit(std::string_view name, Bytes limit);

}  // namespace allot::project
