allot_layer(api
  USES base config db diagnose model project wrapping)
allot_embed(allot_api openapi ${PROJECT_SOURCE_DIR}/docs/reference/openapi.json)
