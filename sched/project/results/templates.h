// The stock output template, and the texts of results that are made from it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "config/project.h"
#include "project/files/keys.h"
#include "wrapping/instructions.h"

namespace allot::project {

// In the <file_ref> of an output that the wrapper takes: its real name, percent-encoded.
inline constexpr const char* packed_name_element = "allot_name";

inline constexpr std::string_view stored_template_prefix = "templates/outputs_";

class OutputTemplate {
 public:
  enum class Taken : std::uint8_t {
    by_client,
    files_only,  // The same, and a folder in an output's place fails the task.
    by_wrapper,  // Any of them may be a folder or a pattern.
  };

  // Throws config::Unusable, with the file and line, for a broken one.
  explicit OutputTemplate(const fs::path& file);
  OutputTemplate(const fs::path& file, std::string_view text);

  // For files that the program leaves in its folder under these names.
  OutputTemplate(const std::vector<std::string>& names, Bytes limit,
                 Taken taken = Taken::by_client);

  // For one that is taken by the wrapper: standard output comes back too, and is not compared.
  void keep_stdout_beside();

  void set_limits(Bytes limit);

  // Fills in what the wrapper must know of the outputs.
  void instruct(wrapping::Instructions& instructions) const;

  [[nodiscard]] bool has_files() const { return !files_.empty(); }
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }

  // Keeps it under a name that follows from its content, so that no later edit changes a running
  // job. That name is a path from the project's folder.
  [[nodiscard]] std::string stored_name() const;
  void store(const config::Project& project) const;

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

  void add_output(const std::string& open_name, Bytes limit, std::string_view more);

  Taken taken_ = Taken::by_client;
  std::vector<std::string> names_;
  std::vector<Bytes> limits_;  // One for each name.
  std::vector<std::string> optional_names_;
  bool keeps_stdout_ = false;
  std::vector<File> files_;
  std::string result_;
};

// Makes the texts of a project's copies, and reads its upload key only if one needs it.
class ResultWriter {
 public:
  explicit ResultWriter(const config::Project& project) : project_(project) {}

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
[[nodiscard]] std::string upload_certificate(std::string_view name, Bytes limit);

}  // namespace allot::project
