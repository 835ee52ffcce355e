allot_layer(stack
  USES base config db project)
