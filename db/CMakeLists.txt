allot_layer(db
  USES base model
  LIBRARIES ${MYSQL_CONNECTOR_LIBRARY} nlohmann_json::nlohmann_json)
allot_embed(allot_db stock_schema ${PROJECT_SOURCE_DIR}/sql/stock.sql)
foreach(version RANGE 1 14)
  allot_embed(allot_db migration_${version} ${PROJECT_SOURCE_DIR}/sql/migrations/${version}.sql)
endforeach()
