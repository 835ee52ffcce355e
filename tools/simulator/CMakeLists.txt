allot_layer(simulator
  USES base config model policy
  LIBRARIES Threads::Threads)
allot_embed(allot_simulator default_scenario ${CMAKE_CURRENT_SOURCE_DIR}/scenarios/default.xml)
