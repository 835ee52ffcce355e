allot_layer(service
  USES base config db model policy wire
  LIBRARIES spdlog::spdlog Threads::Threads)
