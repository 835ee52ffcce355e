allot_layer(daemons
  USES base config context db model observe policy project)
