allot_layer(fleet
  SOURCES computer.cpp fastcgi_client.cpp reply.cpp
  USES base stack)
