# Installs the library, its headers, and the files for pkg-config and find_package.
include(CMakePackageConfigHelpers)

if(SKBUILD)
  set(libdir th_compat/lib)
  set(includedir th_compat/include)
else()
  include(GNUInstallDirs)
  set(libdir ${CMAKE_INSTALL_LIBDIR})
  set(includedir ${CMAKE_INSTALL_INCLUDEDIR})
endif()

install(TARGETS TH EXPORT th_compat
        LIBRARY DESTINATION ${libdir}
        INCLUDES DESTINATION ${includedir} ${includedir}/TH ${includedir}/THC)
install(TARGETS TH_torch7 LIBRARY DESTINATION ${libdir})
set(operators ${PROJECT_SOURCE_DIR}/c_src/include/cpp_extension/thx/operators.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${operators})
file(STRINGS ${operators} includes REGEX "^#include <ATen/ops/")
foreach(line ${includes})
  string(REGEX REPLACE ".*/(.*)_ops.h>" "\\1" operator ${line})
  configure_file(cmake/operator.h.in include/cpp_extension/ATen/ops/${operator}.h @ONLY)
endforeach()
install(DIRECTORY c_src/include/ ${PROJECT_BINARY_DIR}/include/ DESTINATION ${includedir})
install(FILES cdef/thx_core.h cdef/thx_untyped.h DESTINATION ${includedir})

install(EXPORT th_compat NAMESPACE th_compat:: FILE th_compatConfig.cmake
        DESTINATION ${libdir}/cmake/th_compat)
write_basic_package_version_file(th_compatConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/th_compatConfigVersion.cmake
        DESTINATION ${libdir}/cmake/th_compat)

# Paths are relative to the .pc file, because a wheel does not know where it will be installed.
cmake_path(ABSOLUTE_PATH libdir BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX} OUTPUT_VARIABLE full_libdir)
cmake_path(ABSOLUTE_PATH includedir BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX}
           OUTPUT_VARIABLE full_includedir)
file(RELATIVE_PATH includedir_from_libdir ${full_libdir} ${full_includedir})
configure_file(cmake/th_compat.pc.in th_compat.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/th_compat.pc DESTINATION ${libdir}/pkgconfig)
