allot_layer(batches
  USES api base cli config db model project remote stack)
