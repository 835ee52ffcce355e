allot_layer(simulator
  USES base config model policy
  LIBRARIES Threads::Threads)
allot_embed(allot_simulator default_scenario ${CMAKE_CURRENT_SOURCE_DIR}/scenarios/default.xml)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 14)
  # A false alarm inside std::map, where a Snapshot is built with designated initializers.
  target_compile_options(allot_simulator PRIVATE -Wno-maybe-uninitialized)
endif()
