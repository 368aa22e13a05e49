# Adds the rule that makes prototypes.json in the current build folder. It needs pycparser.
function(thx_list_prototypes)
  set(root ${PROJECT_SOURCE_DIR})
  file(GLOB_RECURSE headers CONFIGURE_DEPENDS ${root}/c_src/include/*.h ${root}/cdef/thx_*.h)
  list(TRANSFORM THX_PUBLIC_INCLUDES PREPEND -I OUTPUT_VARIABLE include_flags)
  add_custom_command(
    OUTPUT prototypes.json
    COMMAND Python::Interpreter ${root}/cdef/list_prototypes.py prototypes.json
            ${CMAKE_C_COMPILER} ${include_flags}
    DEPENDS ${root}/cdef/list_prototypes.py ${headers}
    VERBATIM)
endfunction()
