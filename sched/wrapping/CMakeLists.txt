# The wrapper links this too, and runs on volunteers' computers. So it uses no other layer, and
# takes the tar format from libarchive's static library, which then needs no further one.
find_library(ARCHIVE_LIBRARY libarchive.a REQUIRED)
allot_layer(wrapping
  LIBRARIES ${ARCHIVE_LIBRARY})
target_link_options(allot_wrapping INTERFACE LINKER:--gc-sections)
