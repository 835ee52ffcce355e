allot_layer(project
  USES base config db model policy wrapping
  LIBRARIES ${CRYPT_LIBRARY} ${CSV_LIBRARY} ZLIB::ZLIB)
allot_embed(allot_project master_page ${CMAKE_CURRENT_SOURCE_DIR}/master_page.html)
