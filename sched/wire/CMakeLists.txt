allot_layer(wire
  SOURCES gpus.cpp host.cpp preferences.cpp reply.cpp request.cpp
  USES base model)
