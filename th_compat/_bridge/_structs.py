"""The names of the TH and THC structs, and what each one holds."""

from typing import NamedTuple

from th_compat._tensor.dtype import BY_CODE, float32


class Struct(NamedTuple):
    """A tensor or storage struct. None stands for "any"."""

    is_storage: bool
    dtype: int | None
    on_cuda: bool | None


def struct_name(is_storage: bool, dtype: int, on_cuda: bool) -> str:
    element = BY_CODE[dtype]._th_name
    if on_cuda:
        element = "Cuda" + ("" if dtype == float32._code else element)
    return f"TH{element}{'Storage' if is_storage else 'Tensor'}"


TYPED_STRUCTS = {
    struct_name(is_storage, dtype, on_cuda): Struct(is_storage, dtype, on_cuda)
    for on_cuda in (False, True)
    for dtype in sorted(BY_CODE)
    for is_storage in (False, True)
}
STRUCTS = {
    **TYPED_STRUCTS,
    "THTensor": Struct(False, None, None),
    "THStorage": Struct(True, None, None),
}
