allot_layer(diagnose
  USES cli service)
