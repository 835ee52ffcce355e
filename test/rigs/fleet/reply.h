#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/xml.h"

namespace allot::fleet {

// A scheduler's reply, ours or any other's, as a client sees it.
class Reply {
 public:
  // CGI headers before the body are passed over.
  explicit Reply(std::string text);

  [[nodiscard]] const std::string& text() const { return *text_; }
  [[nodiscard]] bool is_whole() const { return !document_->error() && root(); }

  [[nodiscard]] xml::Element operator[](const char* name) const { return root()[name]; }
  [[nodiscard]] std::vector<xml::Element> all(const char* name) const {
    return root().children(name);
  }

  // The text of `field` in each top-level `element`.
  [[nodiscard]] std::vector<std::string> each(const char* element, const char* field) const;

  [[nodiscard]] std::vector<std::string> tasks() const { return each("result", "name"); }
  [[nodiscard]] std::vector<std::string> acknowledged() const { return each("result_ack", "name"); }

  // One to a line.
  [[nodiscard]] std::string messages() const;

 private:
  [[nodiscard]] xml::Element root() const { return document_->top()["scheduler_reply"]; }

  std::shared_ptr<const std::string> text_;
  std::shared_ptr<const xml::Document> document_;
};

}  // namespace allot::fleet
