allot_layer(remote
  USES api base cli config db project wrapping
  LIBRARIES CURL::libcurl)
