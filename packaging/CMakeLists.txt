# The command finds the preload in ../lib, and every other file finds the rest from its own place,
# so an install can be moved. That is why the folders' names are fixed.
include(CMakePackageConfigHelpers)
set(here ${CMAKE_CURRENT_BINARY_DIR})
set(documents share/doc/cudatrace)

install(TARGETS cudatrace preload RUNTIME DESTINATION bin LIBRARY DESTINATION lib)
# A wheel has both inside its Python package too. pip install --target drops a wheel's lib folder,
# and also its bin folder if the target has one. EXCLUDE_FROM_ALL keeps these out of cpack's packages.
if(SKBUILD)
  install(TARGETS cudatrace preload
    RUNTIME DESTINATION ${SKBUILD_PLATLIB_DIR}/cudatrace/bin COMPONENT python EXCLUDE_FROM_ALL
    LIBRARY DESTINATION ${SKBUILD_PLATLIB_DIR}/cudatrace/lib COMPONENT python EXCLUDE_FROM_ALL)
endif()
install(DIRECTORY ../include/ DESTINATION include)
install(FILES ../README.md ../CHANGELOG.md ../LICENSE DESTINATION ${documents})
install(DIRECTORY ../docs DESTINATION ${documents} PATTERN man EXCLUDE)
install(FILES completion.bash DESTINATION share/bash-completion/completions RENAME cudatrace)
install(FILES completion.zsh DESTINATION share/zsh/site-functions RENAME _cudatrace)

configure_file(cudatrace.pc.in cudatrace.pc @ONLY)
write_basic_package_version_file(cudatrace-config-version.cmake COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
install(FILES ${here}/cudatrace.pc DESTINATION lib/pkgconfig)
install(FILES cudatrace-config.cmake ${here}/cudatrace-config-version.cmake ../cmake/Cudatrace.cmake
  DESTINATION lib/cmake/cudatrace)

# What is linked in, each with the Debian package that has its notice.
if(CUDATRACE_PORTABLE)
  set(linked_in gcc=libstdc++6 glibc=libc6 glib=libglib2.0-dev elfutils=libdw-dev jansson=libjansson-dev
    pcre2=libpcre2-dev zlib=zlib1g-dev bzip2=libbz2-dev xz=liblzma-dev zstd=libzstd-dev
    libarchive=libarchive-dev nettle=nettle-dev)
  install(FILES NOTICE DESTINATION ${documents})
  foreach(pair IN LISTS linked_in)
    string(REGEX MATCH "(.*)=(.*)" pair ${pair})
    list(APPEND notices ${CMAKE_MATCH_1} /usr/share/doc/${CMAKE_MATCH_2}/copyright)
  endforeach()
  foreach(licence LGPL-2 LGPL-2.1 LGPL-3 GPL-2 GPL-3 Apache-2.0)
    list(APPEND notices ${licence} /usr/share/common-licenses/${licence})
  endforeach()
endif()
while(notices)
  list(POP_FRONT notices name file)
  if(EXISTS ${file})
    configure_file(${file} licenses/${name} COPYONLY)
    install(FILES ${here}/licenses/${name} DESTINATION ${documents}/licenses)
  else()
    message(WARNING "${file} is missing: add the notice of ${name} before passing this build on")
  endif()
endwhile()

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_OUTPUT_CONFIG_FILE ${PROJECT_BINARY_DIR}/CPackConfig.cmake)
set(CPACK_PACKAGE_FILE_NAME cudatrace-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "The cudatrace authors")
set(CPACK_PACKAGE_DESCRIPTION "Records a program's CUDA calls and library loading, then says what went wrong
first, who did it and how to fix it.")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
string(REPLACE x86_64 amd64 architecture ${CMAKE_SYSTEM_PROCESSOR})
string(REPLACE aarch64 arm64 CPACK_DEBIAN_PACKAGE_ARCHITECTURE ${architecture})
if(CUDATRACE_GLIBC)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "libc6 (>= 2.17)")
else()
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
endif()
include(CPack)
