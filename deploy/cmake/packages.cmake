# What `cpack` makes: a .deb and a tarball, each with everything that is installed.
set(CPACK_GENERATOR DEB TGZ)
set(CPACK_MONOLITHIC_INSTALL ON)
set(CPACK_PACKAGE_DESCRIPTION
    "The HTTP echo server gort-echo, the load generator gort-load, and the libraries under them.")
set(CPACK_PACKAGE_CONTACT "The gort maintainers")
set(CPACK_PACKAGE_FILE_NAME gort-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION httpd)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# To build on the libraries.
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libboost-context-dev, libssl-dev, libnghttp2-dev")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${PROJECT_SOURCE_DIR}/deploy/debian/postinst
                                       ${PROJECT_SOURCE_DIR}/deploy/debian/prerm)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_LIST_DIR}/check_packaging.cmake)
include(CPack)
