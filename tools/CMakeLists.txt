add_subdirectory(stack)
add_subdirectory(fleet)
add_subdirectory(cli)
add_subdirectory(benchmark)
