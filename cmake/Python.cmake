# Builds the cffi module. cffi only writes its C source: ffi.compile() would give a Python module
# with the library inside, which a C program could not link.
find_package(Python REQUIRED COMPONENTS Interpreter Development.SABIModule)

file(GLOB declarations CONFIGURE_DEPENDS cdef/*.h cdef/glue/*.h)
file(GLOB glue_sources CONFIGURE_DEPENDS cdef/glue/*.c)
add_custom_command(
  OUTPUT _binding.c
  COMMAND Python::Interpreter ${PROJECT_SOURCE_DIR}/cdef/emit.py _binding.c
  DEPENDS cdef/emit.py ${declarations}
  VERBATIM)

Python_add_library(_binding MODULE USE_SABI 3.10 WITH_SOABI _binding.c ${glue_sources})
target_link_libraries(_binding PRIVATE TH)
target_compile_options(_binding PRIVATE -fno-plt)
set_source_files_properties(${glue_sources} PROPERTIES COMPILE_OPTIONS "${THX_WARNINGS}")
set_target_properties(_binding PROPERTIES INSTALL_RPATH "$ORIGIN/lib")
install(TARGETS _binding LIBRARY DESTINATION th_compat)

add_library(thx_cpp_state STATIC th_compat/_build/cpp/state.c)
install(TARGETS thx_cpp_state ARCHIVE DESTINATION th_compat/lib)

thx_list_prototypes()
add_custom_target(prototypes ALL DEPENDS prototypes.json)
install(FILES ${PROJECT_BINARY_DIR}/prototypes.json DESTINATION th_compat)

# At the top of site-packages, where Python runs the .pth file at start-up.
install(FILES hook/th_compat.pth hook/_th_compat_hook.py DESTINATION .)
