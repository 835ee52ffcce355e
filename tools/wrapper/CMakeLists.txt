allot_layer(wrapper
  USES wrapping)

# It runs on volunteers' computers, so it needs no library of theirs.
add_executable(allot-wrapper main.cpp)
target_link_libraries(allot-wrapper PRIVATE allot_wrapper)
target_link_options(allot-wrapper PRIVATE -static -s LINKER:--gc-sections)
