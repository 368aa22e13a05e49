# Builds the C half of the device backend that torch serves. It links neither torch nor CUDA.
file(GLOB backend_sources CONFIGURE_DEPENDS c_src/torch_backend/*.c)
Python_add_library(_entries MODULE USE_SABI 3.10 WITH_SOABI ${backend_sources})
target_link_libraries(_entries PRIVATE TH)
target_compile_options(_entries PRIVATE ${THX_WARNINGS})
set_target_properties(_entries PROPERTIES INSTALL_RPATH "$ORIGIN/../../lib")
install(TARGETS _entries LIBRARY DESTINATION th_compat/_bridge/cuda)
