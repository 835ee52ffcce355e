allot_layer(stack
  SOURCES mariadb.cpp network.cpp nginx.cpp process.cpp services.cpp
  USES base config db project)
