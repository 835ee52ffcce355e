allot_layer(fuzz
  USES api base config db policy project support web wire)

add_executable(allot-fuzz EXCLUDE_FROM_ALL main.cpp)
target_link_libraries(allot-fuzz PRIVATE allot_fuzz)
target_link_options(allot-fuzz PRIVATE -fsanitize=fuzzer -Wl,--wrap=regcomp)
