# Defines gort::nghttp2. Not every distribution ships its CMake package.
if(NOT TARGET gort::nghttp2)
  find_path(GORT_NGHTTP2_INCLUDE nghttp2/nghttp2.h REQUIRED)
  find_library(GORT_NGHTTP2_LIBRARY nghttp2 REQUIRED)
  # Distributions add these guards to older versions, so the number tells nothing.
  file(STRINGS ${GORT_NGHTTP2_INCLUDE}/nghttp2/nghttp2.h gort_nghttp2_guards
       REGEX "nghttp2_option_set_max_continuations")
  if(NOT gort_nghttp2_guards)
    message(FATAL_ERROR "gort needs nghttp2 1.61, or an older one with its security updates")
  endif()
  add_library(gort::nghttp2 UNKNOWN IMPORTED GLOBAL)
  set_target_properties(gort::nghttp2 PROPERTIES IMPORTED_LOCATION ${GORT_NGHTTP2_LIBRARY}
                        INTERFACE_INCLUDE_DIRECTORIES ${GORT_NGHTTP2_INCLUDE})
endif()
