#include "project/results/outputs.h"

#include <map>
#include <stdexcept>

#include "base/text.h"
#include "base/xml.h"
#include "project/admin_xml.h"
#include "project/files/downloads.h"
#include "project/files/storage.h"
#include "project/files/uploads.h"
#include "project/results/templates.h"
#include "wrapping/archive.h"
#include "wrapping/instructions.h"

namespace allot::project {
namespace {

std::vector<std::string> deletable_names(const std::string& text) {
  const xml::Document document(text);
  std::vector<std::string> names;
  for (const xml::Element& info : document.top().children("file_info")) {
    const std::string name = info["name"].text();
    if (!info["no_delete"].flag() && is_safe_file_name(name)) names.push_back(name);
  }
  return names;
}

std::map<std::string, Output::Report> reported_files(const Result& result) {
  const xml::Document document(result.reported_files);
  std::map<std::string, Output::Report> files;
  for (const xml::Element& info : document.top().children("file_info"))
    files[info["name"].text()] = {info["nbytes"].number(), lower(info["md5_cksum"].text())};
  return files;
}

// Besides the output itself, there may be the folders that lead to it.
bool holds_only_its_output(const Output& output) {
  const fs::path wanted = output.logical_name;
  try {
    wrapping::ArchiveReader archive(output.path);
    bool has_output = wanted == ".";
    while (const auto member = archive.next()) {
      const bool belongs = wrapping::belongs_to(wanted, member->path);
      bool leads_there = false;
      for (fs::path above = wanted.parent_path(); !above.empty(); above = above.parent_path())
        leads_there = leads_there || wrapping::belongs_to(above, member->path);
      if (!belongs && !(member->is_folder && leads_there)) return false;
      has_output = has_output || belongs;
      archive.read([](std::string_view) {});
    }
    return has_output;
  } catch (const wrapping::BadArchive&) {
    return false;
  }
}

}  // namespace

// An output named "x/" only guards against a folder x, and is never a file.
bool Output::is_present() const {
  return (!optional || reported) && !logical_name.ends_with('/') && fs::exists(path);
}

bool Output::is_archive() const { return packed_by_wrapper && wrapping::is_archive(path); }

std::vector<Output> outputs_of(const config::Project& project, const Result& result) {
  const xml::Document document(result.xml);
  if (document.error() && !result.succeeded()) return {};
  if (document.error())
    throw std::runtime_error("the stored text of " + result.name + " is not XML");
  std::map<std::string, xml::Element> infos;
  for (const xml::Element& info : document.top().children("file_info"))
    infos[info["name"].text()] = info;
  const auto reported = reported_files(result);

  std::vector<Output> outputs;
  for (const xml::Element& reference : document.top()["result"].children("file_ref")) {
    const std::string name = reference["file_name"].text();
    const xml::Element packed = reference[packed_name_element];
    const std::string logical =
        packed ? wrapping::percent_decoded(packed.text()) : reference["open_name"].text();
    const auto report = reported.find(name);
    const bool beside = packed && reference["no_validate"].flag();
    outputs.push_back(
        {.path = upload_path(project, name),
         .logical_name = stays_inside(logical) ? logical : name,
         .limit = {infos[name]["max_nbytes"].number().value_or(0)},
         .optional = reference["optional"].flag(),
         .compared = !reference["no_validate"].flag(),
         .gzipped = infos[name]["gzip_when_done"].flag(),
         .beside = beside,
         .packed_by_wrapper = packed && !beside,
         .reported = report == reported.end() ? std::nullopt : std::optional(report->second)});
  }
  return outputs;
}

bool seal_and_verify(const config::Project& project, const Output& output) {
  // Another upload handler may still have a writable file open. A copy is beyond its reach.
  if (!is_read_only(output.path)) {
    const fs::path draft = draft_path(project, output.path.filename());
    copy_durably(project, output.path, draft);
    make_read_only(draft);
    fs::rename(draft, output.path);
  }
  const auto size = static_cast<double>(fs::file_size(output.path));
  if (const auto& report = output.reported) {
    if (report->size.value_or(size) != size) return false;
    if (!report->md5.empty() && report->md5 != file_md5(output.path)) return false;
  }
  if (output.is_archive()) return size <= output.limit.value && holds_only_its_output(output);
  return !output.packed_by_wrapper || output.logical_name != ".";
}

void unpack(const config::Project& project, const Output& output, const fs::path& folder) {
  wrapping::ArchiveReader archive(output.path);
  while (const auto member = archive.next()) {
    const fs::path path = folder / member->path;
    if (fs::exists(path) || !fs::is_directory(path.parent_path())) continue;
    if (!has_room(project, folder, 0, Writer::finishing)) throw NoRoom(project, path);
    if (member->is_folder) {
      fs::create_directory(path);
      continue;
    }
    GuardedFile file(project, path, Writer::finishing);
    file.reserve(member->size);
    archive.read([&](std::string_view bytes) { file.write(bytes); });
    fs::permissions(path, fs::perms{member->executable ? 0555U : 0444U});
  }
  sync_disk(folder);
}

std::vector<std::string> paths_for_scripts(const config::Project& project, const Result& result) {
  std::vector<std::string> paths;
  for (const Output& output : outputs_of(project, result)) {
    if (!output.is_present() || output.beside) continue;
    if (!output.is_archive()) {
      paths.push_back(output.path);
      continue;
    }
    const std::string name = output.path.filename();
    const fs::path folder = unpacked_path(project, name);
    if (!fs::exists(folder)) {
      const fs::path draft = unpacked_path(project, '.' + name);
      fs::remove_all(draft);
      fs::create_directories(draft);
      unpack(project, output, draft);
      fs::rename(draft, folder);
    }
    paths.push_back(wrapping::is_pattern(output.logical_name) ? folder
                                                              : folder / output.logical_name);
  }
  return paths;
}

std::vector<std::string> answer_names(const config::Project& project, const Result& result) {
  std::vector<std::string> names;
  for (const Output& output : outputs_of(project, result)) {
    if (!output.logical_name.ends_with('/'))
      names.push_back(output.logical_name + (output.gzipped ? ".gz" : ""));
  }
  return names;
}

// We name a file that several jobs share by its checksum.
std::vector<InputFile> inputs_of(const config::Project& project, const std::string& workunit_xml) {
  const xml::Document document(workunit_xml);
  std::vector<InputFile> files;
  for (const xml::Element& info : document.top().children("file_info")) {
    const std::string name = info["name"].text();
    if (!is_safe_file_name(name)) continue;
    const bool stays = info["no_delete"].flag();
    const bool is_ours = name.starts_with(info["md5_cksum"].text() + '_') ||
                         name.starts_with(submitted_input_prefix);
    files.push_back(
        {name, info["url"].text() == input_url(project, name), !stays || is_ours, stays});
  }
  return files;
}

void delete_uploads(const config::Project& project, const Result& result) {
  for (const std::string& name : deletable_names(result.xml)) remove_upload(project, name);
}

void delete_files(const config::Project& project, const Workunit& workunit) {
  if (workunit.deletion == Stage::ready && !contains(workunit.name, "nodelete")) {
    for (const std::string& name : deletable_names(workunit.xml)) {
      for (const char* ending : input_endings) fs::remove(input_path(project, name) += ending);
    }
  }
  for (const Result& result : workunit.results) {
    if (result.deletion == Stage::ready) delete_uploads(project, result);
  }
}

}  // namespace allot::project
