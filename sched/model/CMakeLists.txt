allot_layer(model)
