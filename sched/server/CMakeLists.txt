allot_layer(server
  USES base config context daemons observe rpc web
  LIBRARIES ${FCGI_LIBRARY})

add_executable(allot-sched main.cpp)
target_link_libraries(allot-sched PRIVATE allot_server CLI11::CLI11)
