set(CMAKE_INSTALL_DOCDIR share/doc/allot)
include(GNUInstallDirs)

# The component "commands" is all that somebody needs who submits to a server elsewhere.
install(TARGETS allot COMPONENT commands)
install(FILES allot.bash RENAME allot COMPONENT commands
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(CODE "
  execute_process(COMMAND \"$<TARGET_FILE:allot>\" manual-page
                  OUTPUT_FILE \"${CMAKE_CURRENT_BINARY_DIR}/allot.1\" COMMAND_ERROR_IS_FATAL ANY)"
        COMPONENT commands)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/allot.1 COMPONENT commands
        DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ../LICENSE COMPONENT commands DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/allot-commands)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME server)
install(TARGETS allot-sched allot-wrapper)
install(FILES ../README.md ../LICENSE TYPE DOC)
install(DIRECTORY ../docs TYPE DOC)
install(DIRECTORY ../config/examples TYPE DOC)
install(FILES allot-sched.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)

# The prefix is known only when installing.
install(CODE "
  set(bindir \"\${CMAKE_INSTALL_PREFIX}/${CMAKE_INSTALL_BINDIR}\")
  set(units \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/lib/systemd\")
  configure_file(\"${CMAKE_CURRENT_SOURCE_DIR}/system.service.in\" \"\${units}/system/allot@.service\" @ONLY)
  configure_file(\"${CMAKE_CURRENT_SOURCE_DIR}/user.service.in\" \"\${units}/user/allot@.service\" @ONLY)")

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME allot)
set(CPACK_PACKAGE_CONTACT "The Allot maintainers")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)

# The package allot once held the command too, under the same version number without a revision.
set(CPACK_DEBIAN_PACKAGE_RELEASE 1)
set(single_package "allot (<< 0.1.0-1)")

set(CPACK_DEBIAN_COMMANDS_PACKAGE_NAME allot-commands)
set(CPACK_DEBIAN_COMMANDS_DESCRIPTION
    "The command allot alone, which submits jobs to a project on another computer
and collects their outputs.")
set(CPACK_DEBIAN_COMMANDS_PACKAGE_DEPENDS "ca-certificates, tzdata")
set(CPACK_DEBIAN_COMMANDS_PACKAGE_SUGGESTS bash-completion)
set(CPACK_DEBIAN_COMMANDS_PACKAGE_REPLACES ${single_package})
set(CPACK_DEBIAN_COMMANDS_PACKAGE_BREAKS ${single_package})

set(CPACK_DEBIAN_SERVER_PACKAGE_NAME allot)
set(CPACK_DEBIAN_SERVER_DESCRIPTION
    "Replaces the scheduler of a running BOINC project, or makes a whole new project
with its own database and web server.")
set(CPACK_DEBIAN_SERVER_PACKAGE_DEPENDS
    "allot-commands (= ${PROJECT_VERSION}-${CPACK_DEBIAN_PACKAGE_RELEASE}), adduser, lego, \
mariadb-server-core, mariadb-client, nginx")
set(CPACK_DEBIAN_SERVER_PACKAGE_SUGGESTS boinc-client)
set(CPACK_DEBIAN_SERVER_PACKAGE_CONTROL_EXTRA
    ${CMAKE_CURRENT_SOURCE_DIR}/conffiles ${CMAKE_CURRENT_SOURCE_DIR}/postinst
    ${CMAKE_CURRENT_SOURCE_DIR}/prerm)
include(CPack)
