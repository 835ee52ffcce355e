allot_layer(diagnose
  USES base cli config context db model observe policy project rpc wire)
