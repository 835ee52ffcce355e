allot_layer(service
  USES base config db model policy project wire
  LIBRARIES spdlog::spdlog Threads::Threads)
