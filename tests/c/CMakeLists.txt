# Each test_*.c is a program. Every other .c file here is linked into all of them.
file(GLOB programs CONFIGURE_DEPENDS test_*.c)
file(GLOB helpers CONFIGURE_DEPENDS *.c)
list(REMOVE_ITEM helpers ${programs})

# An archive, so that each program links only what it uses.
add_library(th_checked STATIC ${helpers} $<TARGET_OBJECTS:th_objects>)
target_include_directories(th_checked PUBLIC . $<TARGET_PROPERTY:th_objects,INCLUDE_DIRECTORIES>)
target_compile_definitions(th_checked PUBLIC _GNU_SOURCE)
target_compile_options(th_checked PUBLIC ${THX_WARNINGS} -fexceptions)
target_link_libraries(th_checked PUBLIC $<TARGET_PROPERTY:th_objects,INTERFACE_LINK_LIBRARIES>)
foreach(function malloc calloc realloc aligned_alloc posix_memalign)
  target_link_options(th_checked PUBLIC LINKER:--wrap=${function} LINKER:-u,__wrap_${function})
endforeach()

# NumPy's LAPACK, which has 64-bit integers, so that the tests need no other.
find_package(Python REQUIRED COMPONENTS Interpreter)
file(GLOB numpy_lapack ${Python_SITEARCH}/numpy.libs/*openblas*)
set_source_files_properties(check.c PROPERTIES COMPILE_DEFINITIONS NUMPY_LAPACK="${numpy_lapack}")

foreach(program ${programs})
  get_filename_component(name ${program} NAME_WE)
  add_executable(${name} ${program})
  target_link_libraries(${name} PRIVATE th_checked)
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES TIMEOUT 600)
endforeach()

find_library(system_lapack NAMES liblapack.so.3)
if(system_lapack)
  add_test(NAME test_lapack_of_the_system COMMAND test_lapack)
  set_tests_properties(test_lapack_of_the_system PROPERTIES
    ENVIRONMENT TH_COMPAT_LAPACK=${system_lapack})
endif()

add_subdirectory(any_call)
