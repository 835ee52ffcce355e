allot_layer(cli
  USES base config db model policy project simulator stack web)
