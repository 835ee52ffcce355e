allot_layer(project
  USES base config db model)
