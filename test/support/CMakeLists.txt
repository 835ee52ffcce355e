allot_layer(support
  USES api base config context daemons db diagnose fleet model observe policy project rpc server simulator stack web wire wrapping)
