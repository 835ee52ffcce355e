allot_layer(daemons
  USES base config context db diagnose model observe policy project)
