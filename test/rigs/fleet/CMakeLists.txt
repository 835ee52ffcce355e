allot_layer(fleet
  USES base stack)
