allot_layer(inquiry
  USES base cli config context db diagnose model observe policy project rpc stack wire)
