#include "fleet/reply.h"

namespace allot::fleet {

Reply::Reply(std::string text)
    : text_(std::make_shared<const std::string>(std::move(text))),
      document_(std::make_shared<const xml::Document>(*text_)) {}

std::vector<std::string> Reply::each(const char* element, const char* field) const {
  std::vector<std::string> texts;
  for (const xml::Element& found : all(element)) texts.push_back(found[field].text());
  return texts;
}

std::string Reply::messages() const {
  std::string lines;
  for (const xml::Element& message : all("message")) (lines += message.text()) += '\n';
  return lines;
}

}  // namespace allot::fleet
