add_subdirectory(stack)
add_subdirectory(cli)
add_subdirectory(inquiry)
add_subdirectory(remote)
add_subdirectory(batches)

add_executable(allot inquiry_definitions.cpp job_definitions.cpp rollout_definitions.cpp
  site_definitions.cpp user_definitions.cpp main.cpp)
target_link_libraries(allot PRIVATE allot_batches allot_cli allot_inquiry CLI11::CLI11)
add_dependencies(allot allot-wrapper)
