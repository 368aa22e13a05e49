from th_compat.ffi import create_extension

create_extension(
    "old_cuda",
    headers=["src/rows.h"],
    sources=["src/rows.c"],
    extra_objects=["src/rows_kernel.cu.o"],
    extra_compile_args=["-std=c99"],
    with_cuda=True,
    relative_to=__file__,
).build()
