#include "stack/relocation.h"

#include <vector>

namespace allot::stack {

bool note_place(const fs::path& directory) {
  const fs::path note = directory / "run/place";
  const fs::path here = fs::canonical(directory);
  const fs::path before = fs::exists(note) ? fs::path(read_file(note)) : here;
  const bool is_elsewhere = fs::weakly_canonical(before) != here;
  const bool is_copy = is_elsewhere && fs::exists(before / "config.xml");
  if (is_copy) {
    for (const fs::path& file :
         std::vector<fs::path>(fs::directory_iterator(directory / "run"), {})) {
      if (file.extension() == ".pid") fs::remove(file);
    }
  }
  if (is_elsewhere || !fs::exists(note)) write_file(note, here.native());
  return is_elsewhere && !is_copy;
}

}  // namespace allot::stack
