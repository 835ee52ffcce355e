// Reading a request's object strictly. Pure. Everything throws SubmitError, and names the field.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "api/json.h"
#include "project/jobs/figures.h"
#include "project/jobs/submit_error.h"

namespace allot::api {

// A field that is null is missing. No text may hold a NUL.
class Fields {
 public:
  // `place` is where the object is in its request, as in "inputs[2].".
  Fields(const Json& object, std::string place, const std::vector<std::string_view>& known);

  [[nodiscard]] const Json* find(std::string_view name) const;
  [[nodiscard]] bool has(std::string_view name) const { return find(name) != nullptr; }

  [[nodiscard]] bool flag(std::string_view name) const;
  [[nodiscard]] std::string text(std::string_view name) const;  // Empty if it is missing.
  [[nodiscard]] std::string required_text(std::string_view name) const;
  [[nodiscard]] std::optional<double> number(std::string_view name, double least,
                                             double most) const;
  [[nodiscard]] std::optional<double> whole(std::string_view name, double least, double most) const;
  [[nodiscard]] const Json::array_t& list(std::string_view name, std::size_t most) const;
  [[nodiscard]] std::vector<std::string> texts(std::string_view name, std::size_t most) const;

  // At most one of them may be given.
  void exclude(const std::vector<std::string_view>& names) const;

  [[nodiscard]] std::string place_of(std::string_view name, std::size_t index) const;
  [[nodiscard]] project::SubmitError fault(std::string_view name, std::string_view what) const;

 private:
  [[nodiscard]] std::string text_in(const Json& value, std::string_view name) const;

  const Json& object_;
  std::string place_;
};

// The figures of jobs, under the names of their options. A retry can change only the limits.
enum class FigureSet : std::uint8_t { limits, all };

[[nodiscard]] std::vector<std::string_view> with_figures(FigureSet set,
                                                         std::vector<std::string_view> others);
[[nodiscard]] project::Figures read_figures(const Fields& fields);
void write_figures(const project::Figures& figures, Json& object);

// A path of names between slashes, which stays inside the folder that it starts from.
[[nodiscard]] bool is_inner_path(std::string_view path);

}  // namespace allot::api
