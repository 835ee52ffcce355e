allot_layer(config
  USES base model)
