allot_layer(project
  USES base config db model wrapping
  LIBRARIES ${CRYPT_LIBRARY} Threads::Threads ZLIB::ZLIB)
