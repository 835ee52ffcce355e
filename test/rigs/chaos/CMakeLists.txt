allot_layer(chaos
  USES api base config db fleet model project stack
  LIBRARIES Threads::Threads)
allot_embed(allot_chaos nginx_upstream ${PROJECT_SOURCE_DIR}/config/examples/nginx-upstream.conf)

add_executable(allot-faults main.cpp)
target_link_libraries(allot-faults PRIVATE allot_chaos CLI11::CLI11)
