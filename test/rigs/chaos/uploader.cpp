#include "chaos/uploader.h"

#include <algorithm>
#include <utility>

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include "base/digest.h"
#include "base/text.h"
#include "chaos/rules.h"
#include "project/files/storage.h"
#include "stack/network.h"

namespace allot::chaos {
namespace {

constexpr std::string_view upload_page = "/file_upload_handler";
constexpr std::string_view extension = "forged!";

std::string request_head(std::string_view route, std::size_t size) {
  return fmt::format(
      "{} /example_cgi{} HTTP/1.0\r\nAuthorization: Bearer password\r\nContent-Length: {}\r\n\r\n",
      size == 0 ? "GET" : "POST", route, size);
}

}  // namespace

std::string right_answer(const std::string& job) {
  const std::string digest = md5_hex(job);
  const std::size_t size = 100 + (std::stoul(digest.substr(0, 4), nullptr, 16) % 12'000);
  std::string answer;
  while (answer.size() < size) answer += fmt::format("{} {}\n", answer.size(), digest);
  return answer;
}

std::string ask_nginx(const fs::path& socket, std::string_view route, std::string_view body) {
  const Descriptor peer = stack::connect_to(socket);
  std::string response;
  for (bool open =
           stack::send_all(peer.get(), request_head(route, body.size()) + std::string(body));
       open;)
    open = stack::receive_some(peer.get(), response);
  return response;
}

bool Uploader::happens(double probability) {
  return std::bernoulli_distribution(probability)(random_);
}

Descriptor Uploader::begin(const std::string& request, std::size_t left_out) const {
  Descriptor peer = stack::connect_to(scene_.web_socket);
  stack::send_all(peer.get(), request_head(upload_page, request.size()) +
                                  request.substr(0, request.size() - left_out));
  return peer;
}

// As a client does it, for a file of any size.
bool Uploader::send(const fleet::UploadCertificate& file, const std::string& content) {
  std::string reply = ask_nginx(scene_.web_socket, upload_page, fleet::size_request(file.name));
  if (contains(reply, "<status>0<")) {
    const std::size_t offset = std::stoul(std::string(after(reply, "<file_size>")));
    reply = ask_nginx(scene_.web_socket, upload_page,
                      fleet::upload_request(file, content, offset < content.size() ? offset : 0));
  }
  if (contains(reply, "disk is full")) ++scene_.without_room;
  return contains(reply, "<status>0<") || contains(reply, "<status>-1<");
}

void Uploader::hold_back(Descriptor stream, std::string rest) {
  const std::chrono::milliseconds delay{random_() % 3000};
  late_.push_back({std::move(stream), std::move(rest), std::chrono::steady_clock::now() + delay});
}

std::optional<fleet::ReportedFile> Uploader::upload(const fleet::UploadCertificate& file,
                                                    const std::string& job, bool may_lie) {
  constexpr double odd_probability = 0.03;
  std::string content = right_answer(job);
  if (may_lie && happens(odd_probability)) {
    content += file.name;
    ++scene_.falsified;
  }
  fleet::ReportedFile report{file.name, content.size(), md5_hex(content)};
  const std::string whole = fleet::upload_request(file, content);
  const std::size_t some = 1 + (random_() % content.size());

  if (scene_.crowding) {
    std::ignore = begin(fleet::upload_request(file, std::string(largest_output, '.')), 1000);
  }
  if (happens(odd_probability)) {
    ++scene_.delayed;
    hold_back(begin(whole, some), content.substr(content.size() - some));
    return report;
  }
  if (happens(2 * odd_probability)) {
    ++scene_.cut;
    std::ignore = begin(whole, some);
    if (happens(0.5)) return report;
  }
  if (!send(file, content)) return std::nullopt;
  if (happens(odd_probability)) {
    ++scene_.repeated;
    std::ignore =
        ask_nginx(scene_.web_socket, upload_page,
                  happens(0.5) ? whole : fleet::upload_request(file, content.substr(some)));
  }
  if (happens(2 * odd_probability)) {
    ++scene_.extended;
    const fs::path path = project::upload_path(scene_.project, file.name);
    if (scene_.writable_uploads && fs::exists(path)) {
      // The bytes overwrite others, because `collect` would notice a change of size by itself.
      fs::permissions(path, fs::perms::owner_write, fs::perm_options::add);
      hold_back(Descriptor(open(path.c_str(), O_WRONLY | O_CLOEXEC)), std::string(extension));
      project::make_read_only(path);
    } else {
      hold_back(begin(fleet::upload_request(file, content + std::string(extension), content.size()),
                      extension.size()),
                std::string(extension));
    }
  }
  return report;
}

void Uploader::finish_late_ones(bool all) {
  std::erase_if(late_, [&](const Late& late) {
    if (!all && late.due > std::chrono::steady_clock::now()) return false;
    std::ignore = write(late.stream.get(), late.rest.data(), late.rest.size());
    // The response is awaited, or nginx would take the sender for gone.
    std::string response;
    while (stack::receive_some(late.stream.get(), response)) {
    }
    return true;
  });
}

}  // namespace allot::chaos
