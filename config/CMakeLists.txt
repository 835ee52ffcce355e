allot_layer(config
  USES base model
  LIBRARIES nlohmann_json::nlohmann_json)
