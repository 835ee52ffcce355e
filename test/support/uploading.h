#pragma once

#include <algorithm>
#include <string>

#include "base/xml.h"
#include "fleet/upload.h"
#include "project/files/uploads.h"

namespace allot::test {

// What a client posts for the output that `info` describes.
inline std::string upload_request(const xml::Element& info, const std::string& content,
                                  std::size_t offset = 0) {
  return fleet::upload_request(fleet::certificate_in(info), content, offset);
}

inline db::UploadNeed always_awaited(const std::string& /*name*/) {
  return db::UploadNeed::awaited;
}

inline project::UploadReply post_upload(const config::Project& project, std::string_view body,
                                        const project::NeedForUpload& need_for = always_awaited) {
  const auto read = [&](std::span<char> to) {
    const std::size_t size = body.copy(to.data(), to.size());
    body.remove_prefix(size);
    return size;
  };
  return project::receive_upload(project, read, need_for);
}

}  // namespace allot::test
