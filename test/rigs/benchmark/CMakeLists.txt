allot_layer(benchmark
  USES base config db fleet project stack
  LIBRARIES Threads::Threads)

add_executable(allot-bench main.cpp)
target_link_libraries(allot-bench PRIVATE allot_benchmark CLI11::CLI11)
