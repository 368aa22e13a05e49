# Builds the two Python modules: _native, from c_src/python, and the cffi module _binding.
find_package(Python REQUIRED COMPONENTS Interpreter)
execute_process(
  COMMAND ${Python_EXECUTABLE} -c
          "import sys, sysconfig; sys.exit(bool(sysconfig.get_config_var('Py_GIL_DISABLED')))"
  RESULT_VARIABLE is_free_threaded)
if(is_free_threaded)
  message(FATAL_ERROR "th_compat does not support free-threaded Python, because it relies on the "
                      "GIL. Install it in an ordinary build, such as python3.13 for python3.13t.")
endif()
find_package(Python REQUIRED COMPONENTS Interpreter Development.SABIModule)

file(GLOB_RECURSE native_sources CONFIGURE_DEPENDS c_src/python/*.c)
Python_add_library(_native MODULE USE_SABI 3.10 WITH_SOABI ${native_sources})
target_include_directories(_native PRIVATE c_src)
# Python's calling conventions give every function parameters that it may not need.
target_compile_options(_native PRIVATE ${THX_WARNINGS} -Wno-unused-parameter -fno-plt
  -fno-tree-vectorize $<$<C_COMPILER_ID:GNU>:-fno-tree-loop-distribute-patterns>)

# cffi only writes the C source: ffi.compile() would put the library inside the module, where a C
# program could not link it.
file(GLOB declarations CONFIGURE_DEPENDS cdef/*.h)
add_custom_command(
  OUTPUT _binding.c
  COMMAND Python::Interpreter ${PROJECT_SOURCE_DIR}/cdef/emit.py _binding.c
  DEPENDS cdef/emit.py ${declarations}
  VERBATIM)
Python_add_library(_binding MODULE USE_SABI 3.10 WITH_SOABI _binding.c)

foreach(module _native _binding)
  target_link_libraries(${module} PRIVATE TH)
  set_target_properties(${module} PROPERTIES INSTALL_RPATH "$ORIGIN/lib")
  install(TARGETS ${module} LIBRARY DESTINATION th_compat)
endforeach()

add_library(thx_cpp_state STATIC th_compat/_build/cpp/state.c)
install(TARGETS thx_cpp_state ARCHIVE DESTINATION th_compat/lib)

thx_list_prototypes()
add_custom_target(prototypes ALL DEPENDS prototypes.json)
install(FILES ${PROJECT_BINARY_DIR}/prototypes.json DESTINATION th_compat)

# At the top of site-packages, where Python runs the .pth file at start-up.
install(FILES hook/th_compat.pth hook/_th_compat_hook.py DESTINATION .)
