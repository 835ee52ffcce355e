allot_layer(config
  SOURCES options.cpp plan_class_spec.cpp project.cpp source_file.cpp
  USES base model)
