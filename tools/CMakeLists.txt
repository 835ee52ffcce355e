add_subdirectory(simulator)
add_subdirectory(wrapper)
add_subdirectory(allot)
