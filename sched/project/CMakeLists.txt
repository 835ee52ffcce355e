allot_layer(project
  USES base config db model
  LIBRARIES ${CRYPT_LIBRARY} Threads::Threads)
