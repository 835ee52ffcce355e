allot_layer(batches
  USES base cli config db diagnose model project stack)
