allot_layer(base
  SOURCES digest.cpp files.cpp text.cpp xml.cpp
  LIBRARIES fmt::fmt OpenSSL::Crypto pugixml::pugixml)
