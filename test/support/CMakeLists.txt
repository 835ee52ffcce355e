allot_layer(support
  SOURCES cards.cpp live_project.cpp scenario.cpp web.cpp
  USES fleet project service simulator stack)
