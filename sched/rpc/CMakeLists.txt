allot_layer(rpc
  USES base config context daemons db model observe policy project web wire)
