thx_list_prototypes()
add_custom_command(
  OUTPUT table.c
  COMMAND Python::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/emit_table.py prototypes.json table.c
  DEPENDS emit_table.py prototypes.json
  VERBATIM)

add_library(any_call STATIC any_call.c program.c table.c)
set_source_files_properties(any_call.c PROPERTIES COMPILE_OPTIONS -Wno-unused-parameter)
target_link_libraries(any_call PUBLIC th_checked)
# The table calls functions through casts that differ only in their pointers' types.
set_source_files_properties(table.c PROPERTIES COMPILE_OPTIONS "-O0;-fno-sanitize=all")
target_link_libraries(test_sweep PRIVATE any_call)
target_link_libraries(test_random_programs PRIVATE any_call)

if(CMAKE_C_FLAGS MATCHES "fuzzer-no-link")
  add_executable(fuzz_api fuzz_api.c)
  target_link_libraries(fuzz_api PRIVATE any_call -fsanitize=fuzzer)
endif()
