// The folder that holds the version's files alone, so that no input lies beside its code.
//
// The loader, Python, Node and Ruby follow a link before they look beside a program or a script. So
// the version's code lives here, and the job's folder has links to it. Its data stay plain files in
// the job's folder, with links from here. Each file is then found in both, and takes its room once.
#pragma once

namespace allot::wrapper {

// Call while the job's folder holds the version's files and nothing else.
void set_version_apart();

// A client puts "." on the library path, and a relative entry of any search path would lead into
// the job's folder. This makes each lead into the version's.
void point_search_paths_at_version();

}  // namespace allot::wrapper
