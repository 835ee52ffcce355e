#include "fleet/upload.h"

#include <fmt/format.h>

#include "base/digest.h"

namespace allot::fleet {

UploadCertificate certificate_in(const xml::Element& file_info) {
  return {file_info["name"].text(), file_info["xml_signature"].text(),
          file_info["max_nbytes"].text()};
}

std::vector<UploadCertificate> certificates_for(const Reply& reply, const std::string& task) {
  std::vector<UploadCertificate> files;
  for (const xml::Element& info : reply.all("file_info")) {
    if (info["max_nbytes"] && info["name"].text().starts_with(task + "_r"))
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
