allot_layer(base
  LIBRARIES fmt::fmt OpenSSL::Crypto pugixml::pugixml uriparser::uriparser)
