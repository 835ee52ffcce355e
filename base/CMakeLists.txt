allot_layer(base
  LIBRARIES fmt::fmt nlohmann_json::nlohmann_json OpenSSL::Crypto pugixml::pugixml spdlog::spdlog
            Threads::Threads uriparser::uriparser)
