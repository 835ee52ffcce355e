allot_layer(web
  USES api base config context db diagnose model observe project rpc wire)
allot_embed_folder(allot_web templates ${CMAKE_CURRENT_SOURCE_DIR}/pages/templates)
