#include "config/aux_config.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <system_error>
#include <utility>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/text.h"

namespace allot::config {
namespace {

constexpr const char* links_file = "gui_urls.xml";
constexpr const char* project_files_file = "project_files.xml";
constexpr const char* deletions_file = "file_delete_regex";
constexpr const char* mirrors_file = "download_servers";
constexpr std::string_view census_prefix = "size_census_";

bool is_there(const fs::path& path) {
  std::error_code unreachable;
  return fs::exists(path, unreachable);
}

std::vector<fs::path> entries_of(const fs::path& folder) {
  std::error_code missing;
  std::vector<fs::path> paths(fs::directory_iterator(folder, missing), fs::directory_iterator{});
  std::ranges::sort(paths);
  return paths;
}

std::vector<fs::path> census_files(const fs::path& project) {
  std::vector<fs::path> paths = entries_of(project);
  std::erase_if(paths, [](const fs::path& path) {
    return !path.filename().string().starts_with(census_prefix);
  });
  return paths;
}

std::vector<fs::path> variant_files(const fs::path& project) {
  std::vector<fs::path> paths;
  for (const fs::path& app : entries_of(project / "buda_apps")) {
    if (!is_there(app / "desc.json")) continue;
    for (const fs::path& variant : entries_of(app)) {
      if (is_there(variant / "variant.json")) paths.push_back(variant / "variant.json");
    }
  }
  return paths;
}

// Without a byte-order mark, and with Unix line ends. Empty if there is no such file.
std::string plain_text(const fs::path& path) {
  std::string text = fs::exists(path) ? read_file(path) : "";
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  return replace_all(replace_all(text, "\r\n", "\n"), "\r", "\n");
}

class AuxConfigReader {
 public:
  AuxConfigReader(fs::path project, Faults& faults)
      : project_(std::move(project)), faults_(faults) {}

  // It goes into replies as it is, where a broken one would spoil them.
  std::string fragment(const char* name) {
    std::string text = text_of(project_ / name);
    if (const std::string_view start = trim(text); start.starts_with("<?xml"))
      text = std::string(after(start, "?>"));
    const xml::Document document(text);
    const auto& error = document.error();
    if (!error) return std::string(trim(text));
    faults_.push_back(SourceFile(name, faults_).describe(*error, text));
    return {};
  }

  std::vector<Pattern> patterns() {
    std::vector<Pattern> found;
    each_line(project_ / deletions_file,
              [&](std::string_view line) { found.emplace_back(std::string(line)); });
    return found;
  }

  std::vector<DownloadServer> servers() {
    std::vector<DownloadServer> found;
    each_line(project_ / mirrors_file, [&](std::string_view line) {
      const auto words = split(line, " \t");
      const auto offset = to_number(words[0].substr(words[0].starts_with('+') ? 1 : 0));
      if (words.size() < 2 || (words.size() > 2 && !words[2].starts_with('#')) || !offset ||
          std::abs(*offset) > one_day.count()) {
        throw std::invalid_argument("expected seconds from UTC, then a URL");
      }
      found.push_back({static_cast<int>(*offset), std::string(words[1])});
    });
    return found;
  }

  decltype(AuxConfig::size_boundaries) censuses() {
    decltype(AuxConfig::size_boundaries) found;
    for (const fs::path& path : census_files(project_)) {
      std::vector<Flops>& speeds = found[path.filename().string().substr(census_prefix.size())];
      each_line(path, [&](std::string_view line) {
        const auto speed = to_number(line);
        if (!speed) throw std::invalid_argument("expected a speed in FLOPS");
        speeds.push_back({*speed});
      });
    }
    return found;
  }

  Containers containers() {
    Containers found;
    for (const fs::path& path : variant_files(project_)) {
      const std::string text = text_of(path);
      try {
        const auto json = nlohmann::json::parse(text);
        const fs::path folder = path.parent_path();
        Variant variant{folder.filename().string()};
        json.at("cpu_type").get_to(variant.cpu_type);
        json.at("plan_class").get_to(variant.plan_class);
        json.at("file_infos").get_to(variant.file_infos);
        json.at("file_refs").get_to(variant.file_refs);
        if (variant.cpu_type == "intel" || variant.cpu_type == "arm") {
          found[folder.parent_path().filename().string()].push_back(std::move(variant));
        } else {
          fault(path, 1, R"(cpu_type must be "intel" or "arm")");
        }
      } catch (const nlohmann::json::parse_error& error) {
        const auto lines = std::ranges::count(std::string_view(text).substr(0, error.byte), '\n');
        fault(path, static_cast<int>(lines) + 1, "this is not JSON");
      } catch (const nlohmann::json::exception&) {
        fault(path, 1,
              "a variant needs cpu_type, plan_class, file_infos and file_refs, as strings");
      }
    }
    return found;
  }

 private:
  void fault(const fs::path& path, int line, std::string message) {
    faults_.push_back({path.lexically_relative(project_).string(), line, std::move(message)});
  }

  // None of these files is worth taking the project down for.
  std::string text_of(const fs::path& path) {
    try {
      return plain_text(path);
    } catch (const std::system_error& error) {
      fault(path, 1, "the file cannot be read: " + error.code().message());
      return {};
    }
  }

  // Leaves out blank lines and comments. `read` throws std::invalid_argument for a faulty line.
  void each_line(const fs::path& path, const std::function<void(std::string_view)>& read) {
    const std::string text = text_of(path);
    if (contains(text, std::string_view("\0", 1))) {
      fault(path, 1, "the file holds NUL bytes; save it as UTF-8");
      return;
    }
    int number = 0;
    for (std::string_view rest = text; !rest.empty(); rest = after(rest, "\n")) {
      ++number;
      const std::string_view line = trim(rest.substr(0, rest.find('\n')));
      try {
        if (!line.empty() && !line.starts_with('#')) read(line);
      } catch (const std::invalid_argument& error) {
        fault(path, number, error.what());
      }
    }
  }

  fs::path project_;
  Faults& faults_;
};

std::set<int> keywords_in(std::string_view line) {
  std::set<int> ids;
  for (const std::string_view word : split(line, " \t")) {
    if (const auto id = dotted_numbers(word); !id.empty()) ids.insert(id.front());
  }
  return ids;
}

}  // namespace

AuxConfig read_aux_config(const fs::path& project, Faults& faults, const AuxConfig* last_good) {
  AuxConfigReader reader(project, faults);
  AuxConfig aux;
  std::size_t known = faults.size();
  const auto set = [&]<class T>(T AuxConfig::* member, const T& value) {
    const bool faulty = std::exchange(known, faults.size()) < faults.size();
    aux.*member = faulty && last_good != nullptr ? last_good->*member : value;
  };
  set(&AuxConfig::gui_urls, reader.fragment(links_file));
  set(&AuxConfig::project_files, reader.fragment(project_files_file));
  set(&AuxConfig::files_to_delete, reader.patterns());
  set(&AuxConfig::download_servers, reader.servers());
  set(&AuxConfig::size_boundaries, reader.censuses());
  set(&AuxConfig::containers, reader.containers());
  return aux;
}

std::vector<fs::path> named_aux_files(const fs::path& project) {
  return {project / links_file, project / project_files_file, project / deletions_file,
          project / mirrors_file};
}

std::vector<fs::path> found_aux_files(const fs::path& project) {
  std::vector<fs::path> paths = census_files(project);
  std::ranges::move(variant_files(project), std::back_inserter(paths));
  return paths;
}

Keywords read_keywords(const fs::path& project, UserId user) {
  const std::string text = plain_text(project / "kw_prefs" / std::to_string(number(user)));
  const std::string_view second = after(text, "\n");
  return {keywords_in(std::string_view(text).substr(0, text.find('\n'))),
          keywords_in(second.substr(0, second.find('\n')))};
}

}  // namespace allot::config
