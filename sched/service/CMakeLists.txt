allot_layer(service
  USES base config db model policy project wire
  LIBRARIES nlohmann_json::nlohmann_json spdlog::spdlog Threads::Threads)
allot_embed(allot_service style ${CMAKE_CURRENT_SOURCE_DIR}/style.css)
