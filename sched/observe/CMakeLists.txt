allot_layer(observe
  USES base config context db model policy wire)
