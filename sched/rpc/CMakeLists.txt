allot_layer(rpc
  USES base config context db model observe policy project wire wrapping)
