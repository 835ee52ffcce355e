#include "project/submitters/requester.h"

#include <fmt/format.h>

#include "base/text.h"

namespace allot::project {

std::string Requester::prefix() const {
  return submitter ? fmt::format("u{}.", number(submitter->id)) : "";
}

std::string Requester::stored_name(std::string_view own) const { return prefix().append(own); }

std::string Requester::own_name(std::string_view stored) const {
  const std::string start = prefix();
  return std::string(stored.substr(stored.starts_with(start) ? start.size() : 0));
}

std::string Requester::retold(std::string_view text) const {
  return submitter ? replace_all(own_name(text), ' ' + prefix(), " ") : std::string(text);
}

bool Requester::reaches(const db::Batch& batch) const {
  return !submitter || (batch.owner == submitter->id && batch.name.starts_with(prefix()));
}

}  // namespace allot::project
