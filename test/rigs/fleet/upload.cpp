#include "fleet/upload.h"

#include <set>

#include <fmt/format.h>

#include "base/digest.h"

namespace allot::fleet {

UploadCertificate certificate_in(const xml::Element& file_info) {
  return {file_info["name"].text(), file_info["xml_signature"].text(),
          file_info["max_nbytes"].text()};
}

std::vector<UploadCertificate> certificates_for(const Reply& reply, const std::string& task) {
  std::vector<UploadCertificate> files;
  std::set<std::string> folders;  // A client finds no file under a name such as "out/".
  for (const xml::Element& result : reply.all("result")) {
    for (const xml::Element& reference : result.children("file_ref")) {
      if (reference["open_name"].text().ends_with('/'))
        folders.insert(reference["file_name"].text());
    }
  }
  for (const xml::Element& info : reply.all("file_info")) {
    const std::string name = info["name"].text();
    if (info["max_nbytes"] && name.starts_with(task + "_r") && !folders.contains(name))
      files.push_back(certificate_in(info));
  }
  return files;
}

std::string upload_request(const UploadCertificate& file, const std::string& content,
                           std::size_t offset) {
  return fmt::format(
      "<data_server_request>\n<file_upload>\n<file_info>\n<name>{}</name>\n"
      "<xml_signature>\n{}\n</xml_signature>\n<max_nbytes>{}</max_nbytes>\n</file_info>\n"
      "<nbytes>{}</nbytes>\n<md5_cksum>{}</md5_cksum>\n<offset>{}</offset>\n<data>\n{}",
      file.name, file.signature, file.limit, content.size(), md5_hex(content), offset,
      std::string_view(content).substr(offset));
}

std::string size_request(const std::string& name) {
  return fmt::format(
      "<data_server_request>\n<get_file_size>{}</get_file_size>\n</data_server_request>\n", name);
}

}  // namespace allot::fleet
