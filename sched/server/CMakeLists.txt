allot_layer(server
  USES project service
  LIBRARIES ${FCGI_LIBRARY})

add_executable(allot-sched main.cpp)
target_link_libraries(allot-sched PRIVATE allot_server CLI11::CLI11)
allot_lint_together(allot-sched)
