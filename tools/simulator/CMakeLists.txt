allot_layer(simulator
  SOURCES chart.cpp client.cpp forecast.cpp run.cpp scenario.cpp server.cpp stock_rules.cpp
  USES base config model policy
  LIBRARIES Threads::Threads)
allot_embed(allot_simulator default_scenario ${CMAKE_CURRENT_SOURCE_DIR}/scenarios/default.xml)
