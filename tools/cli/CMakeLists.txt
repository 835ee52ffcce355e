allot_layer(cli
  SOURCES commands.cpp
  USES policy project stack)

add_executable(allot main.cpp)
target_link_libraries(allot PRIVATE allot_cli CLI11::CLI11)
allot_lint_together(allot)
