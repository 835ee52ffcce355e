allot_layer(policy
  USES model
  LIBRARIES Boost::headers)
