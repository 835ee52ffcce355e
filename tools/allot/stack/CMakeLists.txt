allot_layer(stack
  USES base config db model project web)
allot_embed(allot_stack client_options ${PROJECT_SOURCE_DIR}/tools/demo/cc_config.xml)
allot_embed(allot_stack client_preferences ${PROJECT_SOURCE_DIR}/tools/demo/global_prefs_override.xml)
