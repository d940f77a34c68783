# What `cmake --install` puts in place: the libraries with their CMake package, the programs and the
# gdb script.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/gort)
set(llhttp "")

# gort_install_library(<name> <folder>)
function(gort_install_library name folder)
  set(target gort_${name})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
  install(TARGETS ${target} EXPORT gort INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(DIRECTORY ${folder}/include/ TYPE INCLUDE)

  get_target_property(lto ${target} INTERPROCEDURAL_OPTIMIZATION_RELEASE)
  if(lto)
    install(CODE "
      include([[${CMAKE_CURRENT_FUNCTION_LIST_DIR}/finish_lto.cmake]])
      gort_finish_lto([[${CMAKE_INSTALL_LIBDIR}/$<TARGET_FILE_NAME:${target}>]]
        [[${CMAKE_CXX_COMPILER_ID}]] [[${CMAKE_CXX_COMPILER}]] [[${CMAKE_AR}]]
        [[${PROJECT_BINARY_DIR}/CMakeFiles]])")
  endif()
endfunction()

gort_install_library(runtime runtime)
install(FILES $<TARGET_FILE:gort_static_libc>
              $<TARGET_FILE_DIR:gort_static_libc>/libgort_static_libc.so
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/gort)
gort_install_library(netpoll netpoll)

if(GORT_BUILD_HTTP)
  gort_install_library(tls netpoll/tls)
  gort_install_library(http server)
  if(TARGET gort_admin)
    gort_install_library(admin server/admin)
  endif()
  install(FILES ${CMAKE_CURRENT_LIST_DIR}/nghttp2.cmake DESTINATION ${package_dir})
  get_target_property(llhttp gort::llhttp IMPORTED_LOCATION)
  cmake_path(IS_PREFIX GORT_LLHTTP_DIR "${llhttp}" NORMALIZE llhttp_is_unpacked)
  if(llhttp_is_unpacked)
    # It would go with the build folder. A folder of our own keeps it from other programs.
    install(FILES ${llhttp} DESTINATION ${CMAKE_INSTALL_LIBDIR}/gort)
    get_target_property(llhttp_include gort::llhttp INTERFACE_INCLUDE_DIRECTORIES)
    install(FILES ${llhttp_include}/../share/doc/libllhttp-dev/copyright
            TYPE DOC RENAME llhttp-copyright)
    set(llhttp "\${CMAKE_CURRENT_LIST_DIR}/../../gort/libllhttp.a")
  endif()
endif()

install(EXPORT gort NAMESPACE gort:: FILE gort-targets.cmake DESTINATION ${package_dir})
configure_file(${CMAKE_CURRENT_LIST_DIR}/gort-config.cmake.in package/gort-config.cmake @ONLY)
write_basic_package_version_file(package/gort-config-version.cmake COMPATIBILITY SameMinorVersion)
install(DIRECTORY ${PROJECT_BINARY_DIR}/package/ DESTINATION ${package_dir})
install(FILES ${CMAKE_CURRENT_LIST_DIR}/prologue_checks.cmake DESTINATION ${package_dir})
install(FILES deploy/gdb/goroutines.py DESTINATION ${CMAKE_INSTALL_DATADIR}/gort)

if(GORT_BUILD_APPS)
  install(TARGETS gort-echo gort-load COMPONENT programs)
  install(FILES deploy/systemd/gort-echo.service deploy/systemd/gort-echo.socket
          DESTINATION lib/systemd/system COMPONENT programs)
  install(FILES deploy/systemd/gort-echo.sysusers DESTINATION lib/sysusers.d RENAME gort-echo.conf
          COMPONENT programs)
  install(FILES README.md TYPE DOC)
  install(DIRECTORY docs TYPE DOC)
  include(${CMAKE_CURRENT_LIST_DIR}/packages.cmake)
endif()
