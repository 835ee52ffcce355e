allot_layer(wire
  USES base model wrapping)
