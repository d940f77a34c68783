# cpack reads this before it makes each package. Without dpkg-shlibdeps it would go on, and make a
# .deb that depends on nothing.
if(CPACK_GENERATOR STREQUAL "DEB")
  foreach(tool dpkg-shlibdeps file)
    unset(found)
    find_program(found ${tool} NO_CACHE)
    if(NOT found)
      message(FATAL_ERROR "A .deb needs ${tool}: install dpkg-dev and file, or pass -G TGZ.")
    endif()
  endforeach()
endif()
