allot_layer(model SOURCES catalog.cpp job.cpp pattern.cpp)
