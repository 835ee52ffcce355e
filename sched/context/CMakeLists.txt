allot_layer(context
  USES base config db model policy project)
