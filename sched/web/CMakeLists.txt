allot_layer(web
  USES base config context db model observe project rpc wire)
allot_embed(allot_web style ${CMAKE_CURRENT_SOURCE_DIR}/pages/style.css)
