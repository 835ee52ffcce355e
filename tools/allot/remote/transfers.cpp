#include "remote/transfers.h"

#include <algorithm>
#include <array>
#include <fstream>

#include <fcntl.h>
#include <sys/stat.h>

#include "api/limits.h"
#include "base/digest.h"
#include "db/core/bulk.h"
#include "project/submitters/quota.h"
#include "remote/meter.h"

namespace allot::remote {
namespace {

using api::Json;
using api::Operation;

constexpr std::uintmax_t largest_bundled_file = 1U << 20U;
constexpr std::uintmax_t bytes_in_a_bundle = 4U << 20U;

// Far below what web servers take in one request.
constexpr std::uintmax_t bytes_in_a_piece = 64U << 20U;

// Calls `use` with runs of the items that fit in a bundle.
template <class Item, class Use>
void in_bundles(std::span<const Item> items, const Use& use) {
  while (!items.empty()) {
    std::size_t count = 0;
    for (std::uintmax_t bytes = 0;
         count < std::min(items.size(), api::most_names) && bytes < bytes_in_a_bundle; ++count)
      bytes += items[count].size;
    use(items.first(count));
    items = items.subspan(count);
  }
}

struct Upload : LocalFile {
  std::string sha256;
  std::uintmax_t received = 0;
};

std::runtime_error has_changed(const fs::path& path) {
  return std::runtime_error(path.string() +
                            " changed while it was being sent; nothing was submitted");
}

api::Call query_for(const Json& digests) {
  return {Operation::query_files, {}, {}, {{"sha256", digests}}};
}

void send_bundle(Link& link, std::span<const Upload> files, Meter& meter) {
  api::Call call{Operation::add_files};
  for (const Upload& file : files) call.body["contents"].push_back(read_file(file.path));
  const Json digests = link.ask(call).at("sha256");
  for (std::size_t i = 0; i < files.size(); ++i) {
    if (digests.at(i) != files[i].sha256) throw has_changed(files[i].path);
    meter.advance(files[i].size);
  }
}

void send_in_pieces(Link& link, const Upload& file, Meter& meter) {
  const std::uintmax_t start = meter.done();
  link.persist([&] {
    const Json missing = link.send(query_for(Json::array({file.sha256})), {}).at("missing");
    for (Json state = missing.empty() ? Json{{"whole", true}} : missing.at(0);
         state.at("whole") == false;) {
      const std::uintmax_t offset = std::min(state.at("received").get<std::uintmax_t>(), file.size);
      std::uintmax_t left = std::min(bytes_in_a_piece, file.size - offset);
      std::ifstream input(file.path, std::ios::binary);
      input.seekg(static_cast<std::streamoff>(offset));
      meter.move_to(start + offset);
      const auto source = [&](std::span<char> to) {
        const std::size_t count = std::min<std::uintmax_t>(left, to.size());
        if (!input.read(to.data(), static_cast<std::streamsize>(count)))
          throw has_changed(file.path);
        left -= count;
        meter.advance(count);
        return count;
      };
      state = link.send({Operation::put_file,
                         {file.sha256},
                         {{"offset", std::to_string(offset)}, {"size", std::to_string(file.size)}}},
                        {.source = source, .length = left});
    }
  });
  meter.move_to(start + file.size);
}

bool is_fetched(const Download& file) {
  struct stat status{};
  return lstat(file.target.c_str(), &status) == 0 && S_ISREG(status.st_mode) &&
         std::cmp_equal(status.st_size, file.size) && status.st_mtim.tv_sec == file.modified;
}

class Fetcher {
 public:
  Fetcher(Link& link, const std::string& batch, const fs::path& folder)
      : link_(link), batch_(batch), parts_(folder / ".allot-partial") {}

  void run(std::span<const Download> files) {
    std::vector<Download> small;
    std::vector<Download> large;
    for (const Download& file : files) {
      if (is_fetched(file)) continue;
      (file.size <= largest_bundled_file ? small : large).push_back(file);
      meter_.expect(file.size);
    }
    if (!small.empty() || !large.empty()) fs::create_directories(parts_);
    in_bundles<Download>(small, [&](auto some) { fetch_bundle(some); });
    for (const Download& file : large) fetch_singly(file);
    std::error_code holds_others;
    fs::remove(parts_, holds_others);
  }

 private:
  [[nodiscard]] fs::path part_of(const Download& file) const {
    return parts_ /
           md5_hex(fmt::format("{}/{} {} {}", file.job, file.path, file.size, file.modified));
  }

  static void write_to(std::ofstream& output, std::string_view bytes, const Download& file) {
    if (!(output << bytes).flush()) throw_errno("cannot write " + file.target.string());
  }

  void fetch_bundle(std::span<const Download> files) {
    api::Call call{Operation::bundle_outputs, {batch_}};
    for (const Download& file : files)
      call.body["files"].push_back({{"job", file.job}, {"path", file.path}});
    const Json reply = link_.ask(call);
    for (std::size_t i = 0; i < files.size(); ++i) {
      std::ofstream output(part_of(files[i]), std::ios::binary);
      write_to(output, reply.at("contents").at(i).get_ref<const std::string&>(), files[i]);
      output.close();
      finish(files[i]);
      meter_.advance(files[i].size);
    }
  }

  void fetch_singly(const Download& file) {
    const std::uintmax_t start = meter_.done();
    link_.persist([&] {
      std::ofstream output(part_of(file), std::ios::binary | std::ios::app);
      const std::uintmax_t from = fs::file_size(part_of(file));
      meter_.move_to(start + from);
      if (from >= file.size) return;
      const auto sink = [&](std::string_view bytes) {
        write_to(output, bytes, file);
        meter_.advance(bytes.size());
      };
      link_.send({Operation::output, {batch_, file.job, file.path}}, {.sink = sink, .from = from});
    });
    finish(file);
  }

  // Nothing has its name before it is whole.
  void finish(const Download& file) const {
    const fs::path part = part_of(file);
    if (fs::file_size(part) != file.size) {
      fs::remove(part);
      throw std::runtime_error(file.target.string() + " changed on the server; collect again");
    }
    if (file.executable)
      fs::permissions(part, fs::perms::owner_exec | fs::perms::group_exec | fs::perms::others_exec,
                      fs::perm_options::add);
    const std::array<timespec, 2> times{{{.tv_nsec = UTIME_NOW}, {.tv_sec = file.modified}}};
    utimensat(AT_FDCWD, part.c_str(), times.data(), 0);
    fs::rename(part, file.target);
  }

  Link& link_;
  const std::string& batch_;
  fs::path parts_;
  Meter meter_{"Fetched"};
};

}  // namespace

Sent send_files(Link& link, const std::map<std::string, LocalFile>& files, double quota) {
  std::vector<std::string> digests;
  double all_bytes = 0;
  for (const auto& [sha256, file] : files) {
    digests.push_back(sha256);
    all_bytes += static_cast<double>(file.size);
  }
  std::vector<Upload> small;
  std::vector<Upload> large;
  Sent sent;
  Meter meter("Sent");
  db::in_batches(
      digests,
      [&](auto some) {
        const Json reply = link.ask(query_for(std::vector(some.begin(), some.end())));
        for (const Json& state : reply.at("missing")) {
          const Upload file{files.at(state.at("sha256")), state.at("sha256"), state.at("received")};
          const bool is_small = file.size <= largest_bundled_file;
          (is_small ? small : large).push_back(file);
          meter.expect(file.size);
          ++sent.files;
          sent.bytes += file.size - (is_small ? 0 : std::min(file.received, file.size));
        }
      },
      api::most_names);
  // The later ones would only push the earlier ones out.
  if (sent.files > 0 && all_bytes > quota) throw project::files_exceed_quota(quota);
  in_bundles<Upload>(small, [&](auto some) { send_bundle(link, some, meter); });
  for (const Upload& file : large) send_in_pieces(link, file, meter);
  return sent;
}

void fetch_files(Link& link, const std::string& batch, std::span<const Download> files,
                 const fs::path& folder) {
  Fetcher(link, batch, folder).run(files);
}

}  // namespace allot::remote
