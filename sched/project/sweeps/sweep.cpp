#include "project/sweeps/sweep.h"

#include <algorithm>
#include <memory>
#include <set>

#include "base/digest.h"
#include "base/text.h"
#include "project/admin_xml.h"
#include "project/files/downloads.h"
#include "project/files/storage.h"
#include "project/jobs/job_inputs.h"
#include "project/jobs/submit_error.h"
#include "project/sweeps/marks.h"
#include "project/sweeps/table_sweep.h"

namespace allot::project {
namespace {

SubmitError senseless(const std::string& message) { return {SubmitError::Kind::invalid, message}; }

std::vector<Piece> own_pieces_of(const std::string& word) {
  return pieces_of(word, [](std::string_view name) { return name == "n" || name == "input"; });
}

bool is_input_mark(const Piece& piece) { return piece.is_mark && piece.text == "input"; }

bool names_input(const std::string& word) {
  return std::ranges::any_of(own_pieces_of(word), is_input_mark);
}

Arguments expanded(const Arguments& patterns, std::size_t number, const Arguments& files) {
  Arguments arguments;
  Expansion expansion;
  for (const std::string& pattern : patterns) {
    if (pattern == "{input}") {
      // A program would take "-n" for an option.
      for (const std::string& file : files)
        arguments.push_back((file.starts_with('-') ? "./" : "") + expansion.of(file));
      continue;
    }
    std::string& argument = arguments.emplace_back();
    for (const Piece& piece : own_pieces_of(pattern)) {
      if (!is_input_mark(piece)) {
        argument += piece.is_mark ? std::to_string(number) : piece.text;
      } else if (files.size() == 1) {
        argument += expansion.of(files.front());
      } else {
        throw senseless(
            fmt::format("a job has {} files, so {{input}} must be an argument of its own, and not "
                        "a part of '{}'",
                        files.size(), printable(pattern)));
      }
    }
  }
  return arguments;
}

std::vector<std::string> warnings_of_lost_table(const Arguments& arguments) {
  for (const std::string& word : arguments) {
    for (const Piece& piece : pieces_of(word, looks_like_a_column)) {
      if (piece.is_mark && !piece.follows_dollar && piece.text != "n" && piece.text != "input")
        return {fmt::format("the program gets {{{}}} as it stands; for a column, give --table FILE",
                            piece.text)};
    }
  }
  return {};
}

class FolderSweep {
 public:
  FolderSweep(Sweep sweep, const std::optional<InputTemplate>& input_template,
              std::size_t shared_inputs, const Abilities& abilities)
      : sweep_(std::move(sweep)),
        has_template_(input_template.has_value()),
        keeps_names_(abilities.takes_instructions),
        names_its_input_(std::ranges::any_of(sweep_.arguments, names_input)) {
    if (input_template) {
      for (const InputTemplate::File* place : input_template->places()) {
        if (shared_inputs > 0) {
          --shared_inputs;
        } else {
          open_names_.push_back(place->open_name);
        }
      }
    }
    list_entries();
    if (sweep_.input_name.empty()) return;
    if (has_folders_ || has_template_) {
      throw senseless(
          fmt::format("--input-name cannot apply, because {} the files",
                      has_template_ ? "the input template names" : "each job's folder names"));
    }
    if (!stays_inside(sweep_.input_name) ||
        !fs::path(sweep_.input_name).lexically_normal().has_filename())
      throw senseless(printable(sweep_.input_name) + " cannot be the name of an input file");
  }

  [[nodiscard]] std::size_t size() const { return entries_.size(); }

  [[nodiscard]] JobSpec job(std::size_t index) const {
    const auto& [path, label] = entries_[index];
    const std::string name = has_folders_ ? "." : name_of_file(path, label);
    Arguments files{has_template_ ? path.filename().string() : name};
    if (has_folders_ && names_its_input_) files = files_in(path, false);
    for (std::size_t i = 0; i < std::min(files.size(), open_names_.size()); ++i)
      files[i] = open_names_[i].empty() ? fs::path(files[i]).filename().string() : open_names_[i];
    return {label, expanded(sweep_.arguments, index + 1, files), {{path, name}}, path.filename()};
  }

 private:
  void list_entries() {
    if (!fs::is_directory(sweep_.each))
      throw SubmitError(SubmitError::Kind::not_found, "there is no folder " + sweep_.each.string());
    std::set<std::string> taken;  // The database takes names that differ in case for the same.
    for (fs::path& path : visible_entries(sweep_.each)) {
      const bool is_folder = fs::is_directory(path);
      if (entries_.empty()) has_folders_ = is_folder;
      if (is_folder != has_folders_) {
        throw senseless(fmt::format(
            "{} holds both files and folders, such as {} and {}; --each makes a job of each file "
            "or of each folder, so keep one sort there, and give common files with --input",
            sweep_.each.string(), printable(entries_.front().first.filename()),
            printable(path.filename())));
      }
      if (is_folder) std::ignore = files_in(path, true);
      const std::string name = path.filename();
      std::string label = plain_name(name, 60);
      if (!taken.insert(lower(label)).second) label += fmt::format("_{:.8}", md5_hex(name));
      entries_.emplace_back(std::move(path), label);
    }
    if (entries_.empty()) throw senseless(sweep_.each.string() + " holds no input files");
  }

  // Where the client has to carry the name, it is given one that it can.
  [[nodiscard]] std::string name_of_file(const fs::path& path, const std::string& label) const {
    if (!sweep_.input_name.empty()) return fs::path(sweep_.input_name).lexically_normal();
    if (!names_its_input_) return wrapping::standard_input;
    return keeps_names_ ? path.filename().string() : label;
  }

  Sweep sweep_;
  bool has_template_;
  bool keeps_names_;
  bool names_its_input_;
  bool has_folders_ = false;
  std::vector<std::string> open_names_;
  std::vector<std::pair<fs::path, std::string>> entries_;  // With their labels.
};

}  // namespace

std::string Expansion::of(std::string text) {
  constexpr std::size_t most_bytes = 1'000'000;
  bytes_ += text.size() + 1;
  if (bytes_ <= most_bytes) return text;
  throw SubmitError(SubmitError::Kind::too_large,
                    "a job's arguments would take over a megabyte; put them in an input file");
}

JobList jobs_of(const Sweep& sweep, const std::optional<InputTemplate>& input_template,
                std::size_t shared_inputs, const Abilities& abilities) {
  if (!sweep.table.empty()) return jobs_of_table(sweep);
  if (!sweep.each.empty()) {
    const auto folder =
        std::make_shared<FolderSweep>(sweep, input_template, shared_inputs, abilities);
    return {folder->size(), [folder](std::size_t index) { return folder->job(index); },
            warnings_of_lost_table(sweep.arguments)};
  }
  for (const std::string& word : sweep.arguments) {
    if (names_input(word))
      throw senseless("{input} stands for a job's own file, so it needs --each FOLDER");
  }
  return {sweep.count,
          [sweep](std::size_t index) {
            return JobSpec{sweep.count > 1 ? std::to_string(index + 1) : "",
                           expanded(sweep.arguments, index + 1, {})};
          },
          warnings_of_lost_table(sweep.arguments)};
}

}  // namespace allot::project
