allot_layer(support
  USES fleet project service simulator stack)
