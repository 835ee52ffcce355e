allot_layer(db
  SOURCES accounts.cpp admin.cpp bulk.cpp catalog.cpp connection.cpp host_misc.cpp hosts.cpp
          queue.cpp results.cpp runtimes.cpp schema.cpp sql.cpp standings.cpp
  USES base model
  LIBRARIES ${MYSQL_CONNECTOR_LIBRARY} nlohmann_json::nlohmann_json)
allot_embed(allot_db stock_schema ${PROJECT_SOURCE_DIR}/sql/stock.sql)
allot_embed(allot_db migration_1 ${PROJECT_SOURCE_DIR}/sql/migrations/1.sql)
allot_embed(allot_db migration_2 ${PROJECT_SOURCE_DIR}/sql/migrations/2.sql)
