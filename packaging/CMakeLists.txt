set(CMAKE_INSTALL_DOCDIR share/doc/allot)
include(GNUInstallDirs)

install(TARGETS allot allot-sched allot-wrapper)
install(FILES ../README.md ../LICENSE TYPE DOC)
install(DIRECTORY ../docs TYPE DOC)
install(DIRECTORY ../config/examples TYPE DOC)
install(FILES allot.bash RENAME allot DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)

# The prefix is known only when installing.
install(CODE "
  set(bindir \"\${CMAKE_INSTALL_PREFIX}/${CMAKE_INSTALL_BINDIR}\")
  set(units \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/lib/systemd\")
  configure_file(\"${CMAKE_CURRENT_SOURCE_DIR}/system.service.in\" \"\${units}/system/allot@.service\" @ONLY)
  configure_file(\"${CMAKE_CURRENT_SOURCE_DIR}/user.service.in\" \"\${units}/user/allot@.service\" @ONLY)
  execute_process(COMMAND \"$<TARGET_FILE:allot>\" manual-page
                  OUTPUT_FILE \"${CMAKE_CURRENT_BINARY_DIR}/allot.1\" COMMAND_ERROR_IS_FATAL ANY)")
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/allot.1 allot-sched.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME allot)
set(CPACK_PACKAGE_CONTACT "The Allot maintainers")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "Replaces the scheduler of a running BOINC project, or makes a whole new project
with its own database and web server.")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS
    "adduser, ca-certificates, lego, mariadb-server-core, mariadb-client, nginx, tzdata")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bash-completion, boinc-client")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA
    ${CMAKE_CURRENT_SOURCE_DIR}/conffiles ${CMAKE_CURRENT_SOURCE_DIR}/postinst
    ${CMAKE_CURRENT_SOURCE_DIR}/prerm)
include(CPack)
