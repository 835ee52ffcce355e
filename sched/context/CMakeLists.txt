allot_layer(context
  USES base config model policy project)
