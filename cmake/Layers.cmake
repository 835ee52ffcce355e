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
  allot_lint_together(allot_${name})
endfunction()

# allot_lint_together(<target>)
#
# Writes lint/UnifiedSource-<target>.cpp, which includes all the target's sources, and lists it in
# compile_commands.json. clang-tidy spends most of its time in system headers, so this is several
# times quicker than a run for each source. Its analyzer knows files of this name, and treats what
# they include as main files. The price: names in a target's anonymous namespaces must differ.
function(allot_lint_together target)
  get_target_property(sources ${target} SOURCES)
  set(includes "")
  foreach(source ${sources})
    cmake_path(ABSOLUTE_PATH source)
    string(APPEND includes "#include \"${source}\" // NOLINT(bugprone-suspicious-include)\n")
  endforeach()
  set(unified ${PROJECT_BINARY_DIR}/lint/UnifiedSource-${target}.cpp)
  file(CONFIGURE OUTPUT ${unified} CONTENT "${includes}" @ONLY)

  add_library(${target}_lint OBJECT EXCLUDE_FROM_ALL ${unified})
  set_target_properties(${target}_lint PROPERTIES UNITY_BUILD OFF)
  target_include_directories(${target}_lint PRIVATE $<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>)
  target_compile_definitions(${target}_lint PRIVATE $<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>)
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
