# allot_lint_together(<name> <target>...)
#
# Writes lint/UnifiedSource-<name>.cpp, which includes all the targets' sources, and lists it in
# compile_commands.json. clang-tidy spends most of its time in system headers, so this is many
# times quicker than a run for each source. Its analyzer knows files of this name, and treats what
# they include as main files. The price: names in one namespace's anonymous parts must differ.
function(allot_lint_together name)
  set(unified ${PROJECT_BINARY_DIR}/lint/UnifiedSource-${name}.cpp)
  add_library(lint_${name} OBJECT EXCLUDE_FROM_ALL ${unified})
  set_target_properties(lint_${name} PROPERTIES UNITY_BUILD OFF)

  set(includes "")
  foreach(target ${ARGN})
    get_target_property(sources ${target} SOURCES)
    get_target_property(folder ${target} SOURCE_DIR)
    foreach(source ${sources})
      cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY ${folder})
      string(APPEND includes "#include \"${source}\" // NOLINT(bugprone-suspicious-include)\n")
    endforeach()
    target_include_directories(lint_${name} PRIVATE $<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>)
    target_compile_definitions(lint_${name} PRIVATE $<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>)
    set_target_properties(${target} PROPERTIES IS_LINTED TRUE)
  endforeach()
  file(CONFIGURE OUTPUT ${unified} CONTENT "${includes}" @ONLY)
endfunction()

function(allot_require_linted folder)
  get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  foreach(target ${targets})
    get_target_property(type ${target} TYPE)
    get_target_property(is_linted ${target} IS_LINTED)
    if(type MATCHES "EXECUTABLE|STATIC_LIBRARY" AND NOT is_linted)
      message(FATAL_ERROR "Add ${target} to one of the groups in cmake/Lint.cmake")
    endif()
  endforeach()
  get_directory_property(children DIRECTORY ${folder} SUBDIRECTORIES)
  foreach(child ${children})
    allot_require_linted(${child})
  endforeach()
endfunction()

# Each group has one main().
allot_lint_together(allot allot_simulator allot_stack allot_cli allot_inquiry allot_api allot_remote
  allot_batches allot)
allot_lint_together(server
  allot_project allot_context allot_observe allot_rpc allot_diagnose allot_daemons
  allot_web allot_server allot-sched)
allot_lint_together(core
  allot_base allot_model allot_policy allot_wrapping allot_wire allot_config allot_db allot_wrapper
  allot-wrapper)
allot_lint_together(bench allot_fleet allot_benchmark allot-bench)
allot_lint_together(faults allot_chaos allot-faults)
if(TARGET allot-tests)
  allot_lint_together(tests allot-tests)
  allot_lint_together(support allot_support allot_fuzz allot-fuzz)
endif()
allot_require_linted(${PROJECT_SOURCE_DIR})
