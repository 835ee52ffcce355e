// The limits of a request. The API's description states the same.
#pragma once

#include <cstddef>

namespace allot::api {

inline constexpr std::size_t most_body_bytes = std::size_t{64} << 20U;
inline constexpr std::size_t most_json_values = 4'000'000;
inline constexpr std::size_t most_json_depth = 12;
inline constexpr std::size_t most_json_keys = 100;  // Of one object.

inline constexpr std::size_t most_names = 10'000;     // Of batches, jobs or files, in one list.
inline constexpr std::size_t most_paths = 1'000'000;  // The files and folders of a submission.
inline constexpr std::size_t most_bundled_bytes = std::size_t{8} << 20U;  // Of outputs, in a reply.

inline constexpr std::size_t most_batches_in_a_page = 100;
inline constexpr std::size_t most_jobs_in_a_page = 500;
inline constexpr std::size_t most_hosts_for_a_submitter = 200;

}  // namespace allot::api
