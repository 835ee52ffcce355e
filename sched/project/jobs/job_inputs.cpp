#include "project/jobs/job_inputs.h"

#include <memory>

#define ZLIB_CONST
#include <zlib.h>

#include "base/text.h"
#include "project/files/storage.h"
#include "project/jobs/submit_error.h"
#include "wrapping/archive.h"

namespace allot::project {
namespace {

using Form = wrapping::Instructions::Input::Form;

JobInput plain_input(const fs::path& source, std::string name) {
  const fs::file_status status = fs::status(source);
  if (!fs::exists(status))
    throw SubmitError(SubmitError::Kind::not_found, "there is no file " + source.string());
  if (!fs::is_regular_file(status))
    throw SubmitError(SubmitError::Kind::invalid, source.string() + " is not a plain file");
  const bool executable = (status.permissions() & fs::perms::owner_exec) != fs::perms::none;
  return {{std::move(name), executable ? Form::program : Form::file}, source};
}

}  // namespace

std::vector<JobInput> list_inputs(std::span<const InputSpec> inputs, Folders folders,
                                  std::span<const InputTemplate::File* const> places) {
  std::vector<JobInput> list;
  for (const auto& [source, name] : inputs) {
    if (list.size() < places.size() && !places[list.size()]->folders.empty()) {
      list.push_back({{name}, source});
    } else if (!fs::is_directory(source)) {
      list.push_back(plain_input(source, name));
    } else if (folders == Folders::packed) {
      list.push_back({{name, Form::folder}, source});
    } else {
      for (const std::string& path : files_in(source, folders == Folders::listed))
        list.push_back(plain_input(source / path, (fs::path(name) / path).lexically_normal()));
    }
  }
  return list;
}

std::vector<std::string> files_in(const fs::path& folder, bool with_hidden) {
  std::vector<std::string> paths = wrapping::tree_of(folder);
  std::erase_if(paths, [&](const std::string& path) {
    return (!with_hidden && contains('/' + path, "/.")) || fs::is_directory(folder / path);
  });
  if (paths.empty())
    throw SubmitError(SubmitError::Kind::invalid, folder.string() + " holds no input files");
  return paths;
}

Content content_of(const JobInput& input) {
  if (input.place.form == Form::folder) {
    return [folder = input.source](const Sink& sink) {
      wrapping::pack(folder, wrapping::tree_of(folder), sink);
    };
  }
  return [file = input.source](const Sink& sink) { stream_file(file, sink); };
}

Content gzipped(Content content) {
  return [content = std::move(content)](const Sink& sink) {
    constexpr int with_gzip_header = MAX_WBITS + 16;
    z_stream stream{};
    if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, with_gzip_header, 8,
                     Z_DEFAULT_STRATEGY) != Z_OK) {
      throw std::bad_alloc();
    }
    const std::unique_ptr<z_stream, int (*)(z_stream*)> owner(&stream, deflateEnd);
    std::vector<char> block(65536);
    const auto compress = [&](std::string_view bytes, int flush) {
      stream.next_in = reinterpret_cast<const Bytef*>(bytes.data());
      stream.avail_in = static_cast<uInt>(bytes.size());
      do {
        stream.next_out = reinterpret_cast<Bytef*>(block.data());
        stream.avail_out = static_cast<uInt>(block.size());
        deflate(&stream, flush);
        sink({block.data(), block.size() - stream.avail_out});
      } while (stream.avail_out == 0);
    };
    content([&](std::string_view bytes) { compress(bytes, Z_NO_FLUSH); });
    compress({}, Z_FINISH);
  };
}

}  // namespace allot::project
