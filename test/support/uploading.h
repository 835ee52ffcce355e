#pragma once

#include <algorithm>
#include <string>

#include <fmt/format.h>

#include "base/xml.h"
#include "project/uploads.h"

namespace allot::test {

// What a client posts for the output that `info` describes.
inline std::string upload_request(const xml::Element& info, const std::string& content,
                                  std::size_t offset = 0) {
  return fmt::format(
      "<data_server_request>\n<file_upload>\n<file_info>\n<name>{}</name>\n"
      "<xml_signature>\n{}\n</xml_signature>\n<max_nbytes>{}</max_nbytes>\n</file_info>\n"
      "<nbytes>{}</nbytes>\n<offset>{}</offset>\n<data>\n{}",
      info["name"].text(), info["xml_signature"].text(), info["max_nbytes"].text(), content.size(),
      offset, content.substr(offset));
}

inline project::UploadReply post_upload(const config::Project& project, std::string_view body) {
  return project::receive_upload(project, [&](std::span<char> to) {
    const std::size_t size = body.copy(to.data(), to.size());
    body.remove_prefix(size);
    return size;
  });
}

}  // namespace allot::test
