// A client's side of the upload protocol.
#pragma once

#include <string>
#include <vector>

#include "fleet/reply.h"

namespace allot::fleet {

// The leave to upload one output.
struct UploadCertificate {
  std::string name;
  std::string signature;
  std::string limit;
};

[[nodiscard]] UploadCertificate certificate_in(const xml::Element& file_info);

// For the outputs of one of the reply's tasks, in order.
[[nodiscard]] std::vector<UploadCertificate> certificates_for(const Reply& reply,
                                                              const std::string& task);

// Announces all of `content`, and carries it from `offset` on.
[[nodiscard]] std::string upload_request(const UploadCertificate& file, const std::string& content,
                                         std::size_t offset = 0);
[[nodiscard]] std::string size_request(const std::string& name);

}  // namespace allot::fleet
