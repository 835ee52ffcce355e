# Tests are long to compile and quick to run.
add_compile_options(-O0)
add_compile_definitions(ALLOT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

add_subdirectory(support)
add_subdirectory(fuzz)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *_test.cpp)
add_executable(allot-tests ${sources})
target_link_libraries(allot-tests PRIVATE allot_chaos allot_fuzz allot_support Catch2::Catch2WithMain)
add_dependencies(allot-tests allot allot-sched allot-bench allot-faults)

# Every test case has one tag. The cases of a tag share a process, and so a database.
set(tags "")
foreach(source ${sources})
  file(READ ${source} text)
  string(REGEX MATCHALL ",[ \n]+\"\\[[a-z_]+\\]\"\\) {" found "${text}")
  list(TRANSFORM found REPLACE "[^a-z_]" "")
  list(APPEND tags ${found})
endforeach()
list(REMOVE_DUPLICATES tags)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${sources})
foreach(tag ${tags})
  add_test(NAME ${tag} COMMAND allot-tests "[${tag}]")
  set_tests_properties(${tag} PROPERTIES TIMEOUT 600 FAIL_REGULAR_EXPRESSION "No tests ran")
endforeach()

# The longest start first.
set_tests_properties(faults a_research_day galera a_frozen_client findings_work PROPERTIES COST 100)
