# libarchive's static library needs these for its zip format. Its shared one would load a dozen more,
# for each request under CGI.
find_library(NETTLE_LIBRARY nettle REQUIRED)
add_library(zip_format STATIC IMPORTED GLOBAL)
set_target_properties(zip_format PROPERTIES IMPORTED_LOCATION ${ARCHIVE_LIBRARY})
target_link_libraries(zip_format INTERFACE ${NETTLE_LIBRARY} ZLIB::ZLIB)

allot_layer(web
  USES api base config context db diagnose model observe project rpc wire wrapping
  LIBRARIES zip_format)
allot_embed_folder(allot_web templates ${CMAKE_CURRENT_SOURCE_DIR}/pages/templates)
