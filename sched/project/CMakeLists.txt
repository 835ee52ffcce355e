allot_layer(project
  USES base config db model policy wrapping
  LIBRARIES ${CRYPT_LIBRARY} ZLIB::ZLIB)
