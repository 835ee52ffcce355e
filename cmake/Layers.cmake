# allot_layer(<name> [USES ...] [LIBRARIES ...])
#
# Makes the current folder, but for its main.cpp, the library allot_<name>, whose headers are
# included as "<name>/x.h".
# That prefix exists only on the include path of the layer itself and of those that list it under
# USES, so an include against the architecture does not compile.
function(allot_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;LIBRARIES")
  set(include_root ${PROJECT_BINARY_DIR}/layers/${name})
  file(MAKE_DIRECTORY ${include_root})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${include_root}/${name} SYMBOLIC)

  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(allot_${name} STATIC ${sources})
  target_include_directories(allot_${name} PUBLIC ${include_root})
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
