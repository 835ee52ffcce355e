allot_layer(project
  SOURCES apps.cpp downloads.cpp jobs.cpp keys.cpp scaffold.cpp users.cpp
  USES base config db model)
