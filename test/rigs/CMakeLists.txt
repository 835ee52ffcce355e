add_subdirectory(fleet)
add_subdirectory(benchmark)
add_subdirectory(chaos)
