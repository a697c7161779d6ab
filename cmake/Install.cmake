# All that is installed, with one component for each Debian package. Only `daemon` needs libcamera and systemd.
include(GNUInstallDirs)
set(UNGRAIN_UNIT_DIR lib/systemd/system CACHE STRING "Where systemd units go")
set(UNGRAIN_SYSUSERS_DIR lib/sysusers.d CACHE STRING "Where the service's user is declared")
set(UNGRAIN_UDEV_DIR lib/udev/rules.d CACHE STRING "Where udev rules go")

function(install_program name section component)
    install(TARGETS ${name} COMPONENT ${component})
    install(FILES docs/man/${name}.${section}
        DESTINATION ${CMAKE_INSTALL_MANDIR}/man${section} COMPONENT ${component})
    install(FILES tools/completion.bash RENAME ${name}
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions COMPONENT ${component})
endfunction()

install_program(ungrain 1 tools)
install(FILES configs/ungrain.schema.json DESTINATION ${CMAKE_INSTALL_DATADIR}/ungrain COMPONENT tools)
# The manual keeps the tree's layout, so that its links hold.
install(FILES README.md CONTRIBUTING.md LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} COMPONENT tools)
install(DIRECTORY configs docs examples DESTINATION ${CMAKE_INSTALL_DOCDIR} COMPONENT tools REGEX "/docs/man$" EXCLUDE)

install(TARGETS libungrain EXPORT ungrain-config LIBRARY COMPONENT library NAMELINK_COMPONENT development
    INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY isp/include/ungrain TYPE INCLUDE COMPONENT development)
install(EXPORT ungrain-config NAMESPACE ungrain::
    DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/ungrain COMPONENT development)
include(CMakePackageConfigHelpers)
write_basic_package_version_file(ungrain-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/ungrain-config-version.cmake
    DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/ungrain COMPONENT development)
# Relative to the file itself, since the prefix may be chosen as late as `cmake --install`.
file(RELATIVE_PATH pkgconfig_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/ungrain.pc.in ungrain.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/ungrain.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig COMPONENT development)

if(UNGRAIN_GSTREAMER)
    install(TARGETS gstungrain DESTINATION ${CMAKE_INSTALL_LIBDIR}/gstreamer-1.0 COMPONENT element)
endif()

if(UNGRAIN_DAEMON)
    install_program(ungraind 8 daemon)
    install_program(ungrainctl 1 daemon)
    install(FILES systemd/ungrain.sysusers RENAME ungrain.conf DESTINATION ${UNGRAIN_SYSUSERS_DIR} COMPONENT daemon)
    if(UNGRAIN_GSTREAMER)
        # The daemon looks for it there, from its own folder.
        cmake_path(GET CMAKE_INSTALL_BINDIR PARENT_PATH beside_bin)
        cmake_path(APPEND beside_bin lib/ungrain OUTPUT_VARIABLE module_folder)
        install(TARGETS streaming DESTINATION ${module_folder} COMPONENT daemon)
    endif()
    install(FILES systemd/network.conf DESTINATION ${CMAKE_INSTALL_DATADIR}/ungrain COMPONENT daemon)
    install(FILES systemd/70-ungrain.rules DESTINATION ${UNGRAIN_UDEV_DIR} COMPONENT daemon)
    configure_file(cmake/InstallService.cmake.in InstallService.cmake @ONLY)
    install(SCRIPT ${PROJECT_BINARY_DIR}/InstallService.cmake COMPONENT daemon)
endif()
