allot_layer(config
  USES base model
  LIBRARIES date::date-tz nlohmann_json::nlohmann_json)
