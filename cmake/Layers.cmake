# allot_layer(<name> [USES ...] [LIBRARIES ...])
#
# Makes the current folder with its subfolders, but for its main.cpp, the library allot_<name>, whose
# headers are included as "<name>/x.h". The build fails if one of its files includes a header of a
# layer that is not listed under USES, even if a listed layer uses that one.
function(allot_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;LIBRARIES")
  set(include_root ${PROJECT_BINARY_DIR}/layers/${name})
  file(MAKE_DIRECTORY ${include_root})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${include_root}/${name} SYMBOLIC)

  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(allot_${name} STATIC ${sources})
  target_include_directories(allot_${name} PUBLIC ${include_root})

  file(GLOB_RECURSE checked CONFIGURE_DEPENDS *.cpp *.h)
  set(stamp ${CMAKE_CURRENT_BINARY_DIR}/includes_checked)
  add_custom_command(OUTPUT ${stamp} DEPENDS ${checked} VERBATIM
    COMMAND ${CMAKE_COMMAND} "-DALLOWED=${name};${arg_USES}" "-DFILES=${checked}"
            -P ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/CheckIncludes.cmake
    COMMAND ${CMAKE_COMMAND} -E touch ${stamp})
  add_custom_target(allot_${name}_includes DEPENDS ${stamp})
  add_dependencies(allot_${name} allot_${name}_includes)

  list(TRANSFORM arg_USES PREPEND allot_)
  target_link_libraries(allot_${name} PUBLIC ${arg_USES} ${arg_LIBRARIES})
endfunction()

# allot_embed(<target> <name> <file>)
#
# Lets the target write `#include "embedded/<name>.inc"` for the file's text as a string literal,
# so that the programs need nothing from the checkout.
function(allot_embed target name file)
  file(READ ${file} text)
  file(CONFIGURE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/generated/embedded/${name}.inc
       CONTENT "R\"embedded(@text@)embedded\"\n" @ONLY)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
endfunction()

# allot_embed_folder(<target> <name> <folder>)
#
# The same for a list of {"file_html", text} pairs, with one for each file such as file.html.
function(allot_embed_folder target name folder)
  file(GLOB files CONFIGURE_DEPENDS ${folder}/*)
  set(pairs "")
  foreach(file ${files})
    cmake_path(GET file FILENAME key)
    string(MAKE_C_IDENTIFIER ${key} key)
    allot_embed(${target} ${name}/${key} ${file})
    string(APPEND pairs "{\"${key}\",\n#include \"embedded/${name}/${key}.inc\"\n},\n")
  endforeach()
  file(CONFIGURE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/generated/embedded/${name}.inc
       CONTENT "${pairs}" @ONLY)
endfunction()
