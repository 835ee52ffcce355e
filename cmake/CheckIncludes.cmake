# Fails if one of FILES includes a header of a layer that is not among those ALLOWED.
cmake_minimum_required(VERSION 3.22)

foreach(file ${FILES})
  file(STRINGS ${file} includes REGEX "^#include \"")
  foreach(include ${includes})
    string(REGEX REPLACE "^#include \"([^/\"]*).*" "\\1" layer "${include}")
    if(NOT layer IN_LIST ALLOWED AND NOT layer STREQUAL "embedded")
      message(SEND_ERROR "${file}: ${include}: its layer does not list ${layer} under USES")
    endif()
  endforeach()
endforeach()
