#include "project/files/downloads.h"

#include <algorithm>
#include <functional>
#include <stdexcept>

#include <fmt/format.h>

#include "base/digest.h"
#include "base/text.h"
#include "project/files/storage.h"

namespace allot::project {
namespace {

bool is_word_character(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
}

bool is_plain(std::string_view name, std::size_t longest) {
  const auto fits = [](char c) { return is_word_character(c) || c == '.' || c == '+' || c == '-'; };
  return !name.empty() && name.size() <= longest && is_word_character(name.front()) &&
         std::ranges::all_of(name, fits) && !contains(name, "..");
}

}  // namespace

void require_plain_name(std::string_view name, std::string_view what) {
  if (!is_plain(name, 120)) {
    throw std::invalid_argument(
        fmt::format(R"("{}" cannot be {}: use up to 120 letters, digits and "_.+-")", name, what));
  }
}

std::string plain_name(std::string_view text, std::size_t longest) {
  if (is_plain(text, longest)) return std::string(text);
  // Programs tell formats by the extension, so it stays at the end.
  const std::string extension = fs::path(text).extension().string();
  const std::string kept = is_plain("x" + extension, 10) ? extension : "";
  std::string stem(text.substr(0, std::min(text.size() - kept.size(), longest - kept.size() - 9)));
  std::ranges::replace_if(stem, std::not_fn(is_word_character), '_');
  return fmt::format("{}_{:.8}{}", stem, md5_hex(text), kept);
}

std::string publish_program(const config::Project& project, const std::string& name,
                            std::string_view content, ProgramUrl url) {
  const fs::path downloads = project.directory / project.options.download_dir;
  const fs::path programs = downloads / "programs";
  const Descriptor turn = lock_folder(programs);
  // So a web server that runs as another user cannot list it, whatever its configuration.
  std::error_code not_ours;
  fs::permissions(programs, fs::perms::others_read, fs::perm_options::remove, not_ours);

  fs::path secret = programs / random_token() / name;
  for (const fs::path& folder : visible_entries(programs)) {
    if (fs::exists(folder / name)) secret = folder / name;
  }
  for (const fs::path& path : {secret, downloads / name}) {
    if (!fs::exists(path) || read_file(path) == content) continue;
    throw std::runtime_error(
        path.string() + " is already published with other content; give the new file another name");
  }
  const fs::path path = url == ProgramUrl::secret ? secret : downloads / name;
  if (!fs::exists(path)) {
    if (!has_room(project, path, content.size(), Writer::adding)) throw NoRoom(project, path);
    write_file(path, content);
  }
  return fmt::format("{}/{}", project.options.download_url,
                     path.lexically_relative(downloads).string());
}

std::string input_url(const config::Project& project, const std::string& name) {
  return fmt::format("{}/{}", project.options.download_url, hashed_name(project, name));
}

}  // namespace allot::project
