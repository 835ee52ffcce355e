allot_layer(cli
  USES base config db model observe policy project simulator stack web)
