allot_layer(diagnose
  USES base config context db model observe policy project rpc wire)
