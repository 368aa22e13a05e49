"""A build script as they were written in 2018. Run it, then run.py."""

# With torch installed, `from torch.utils.ffi import create_extension` is the same function.
from th_compat.ffi import create_extension

ffi = create_extension(
    "_ext.smooth",
    headers=["src/smooth.h"],
    sources=["src/smooth.c"],
    relative_to=__file__,
    verbose=False,
)

if __name__ == "__main__":
    ffi.build()
