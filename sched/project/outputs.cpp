#include "project/outputs.h"

#include <set>
#include <stdexcept>

#include "base/text.h"
#include "base/xml.h"
#include "project/admin_xml.h"
#include "project/storage.h"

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

}  // namespace

std::vector<Output> outputs_of(const config::Project& project, const life::Copy& copy) {
  const xml::Document document(copy.xml);
  if (document.error()) throw std::runtime_error("the stored text of " + copy.name + " is not XML");
  std::set<std::string> gzipped;
  for (const xml::Element& info : document.top().children("file_info")) {
    if (info["gzip_when_done"].flag()) gzipped.insert(info["name"].text());
  }
  std::vector<Output> outputs;
  for (const xml::Element& reference : document.top()["result"].children("file_ref")) {
    const std::string name = reference["file_name"].text();
    const std::string logical = reference["open_name"].text();
    outputs.push_back({upload_path(project, name), stays_inside(logical) ? logical : name,
                       reference["optional"].flag(), !reference["no_validate"].flag(),
                       gzipped.contains(name)});
  }
  return outputs;
}

std::vector<std::string> uploaded_paths(const config::Project& project, const life::Copy& copy) {
  std::vector<std::string> paths;
  for (const Output& output : outputs_of(project, copy)) {
    if (fs::exists(output.path)) paths.push_back(output.path);
  }
  return paths;
}

void delete_files(const config::Project& project, const life::Work& work) {
  if (work.deletion == life::Stage::ready && !contains(work.name, "nodelete")) {
    for (const std::string& name : deletable_names(work.xml)) {
      // The stock tools may have left a compressed copy and a checksum beside it.
      for (const char* ending : {"", ".gz", ".md5"})
        fs::remove(input_path(project, name) += ending);
    }
  }
  for (const life::Copy& copy : work.copies) {
    if (copy.deletion != life::Stage::ready) continue;
    for (const std::string& name : deletable_names(copy.xml))
      fs::remove(upload_path(project, name));
  }
}

}  // namespace allot::project
