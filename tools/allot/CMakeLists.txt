add_subdirectory(stack)
add_subdirectory(cli)
add_subdirectory(diagnose)

add_executable(allot main.cpp)
target_link_libraries(allot PRIVATE allot_cli allot_diagnose CLI11::CLI11)
add_dependencies(allot allot-wrapper)
allot_lint_together(allot)
