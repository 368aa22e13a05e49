"""Runs every THC function that the library exports on the test device, and checks its values.

Functions are grouped into families, such as Tensor_add for all eight types. A family is compared
with its TH twin unless a check below claims it, and fails if it has neither.
"""

import ctypes
import re

import numpy as np
import pytest
import torch
from support.cuda_device import DEVICE_BIT
from support.cuda_twins import (
    TH,
    Call,
    as_number,
    check_against_twin,
    describe,
    exported_families,
    make_tensor,
    parameter_names,
    parse_struct,
    to_array,
)

import th_compat as th
from th_compat._bridge._cuda_kernels import KERNELS
from th_compat._cdll.function import GuardedFunction
from th_compat._prototypes import prototypes

FAMILIES = exported_families()
CHECKS = {}


def checks(pattern):
    return lambda check: CHECKS.setdefault(pattern, check)


def sibling(name, function):
    """Return `function` of the same type as the function `name`."""
    return TH[name.split("_")[0] + "_" + function]


def test_the_listing_finds_the_functions():
    declared = {name for name, (_, given, _) in prototypes().items() if "THCState*" in str(given)}
    assert len(declared) > 2000
    assert declared <= {name for names in FAMILIES.values() for name in names}


def has_kernel(family):
    return family.split("_", 1)[-1] in KERNELS or family.startswith("Blas")


@pytest.mark.parametrize(
    ("family", "runs_kernels"),
    [(family, True) for family in FAMILIES] + [(f, False) for f in FAMILIES if has_kernel(f)],
)
def test_family(family, runs_kernels, device, monkeypatch):
    device.runs_kernels = runs_kernels
    check = next((c for pattern, c in CHECKS.items() if re.fullmatch(pattern, family)), None)
    called, call = set(), GuardedFunction.__call__
    monkeypatch.setattr(
        GuardedFunction, "__call__", lambda f, *args: called.add(f.__name__) or call(f, *args)
    )
    for name in FAMILIES[family]:
        called.clear()
        check(name, family, device) if check else check_against_twin(name, family)
        assert name in called
    operation = family.removeprefix("Tensor_")
    if runs_kernels and operation in KERNELS:
        assert device.calls[operation] > 0, "it was staged"


# ---- Lifetime, flags and devices ----


def new_object(name, values=(1, 2, 3), where="cuda:1"):
    element, kind, _ = parse_struct(name)
    tensor = make_tensor(values, element, where)
    return tensor if kind == "Tensor" else tensor.storage()


def references(made):
    counter = "thx_tensor_use_count" if isinstance(made, th.Tensor) else "thx_storage_use_count"
    return TH[counter](made)


@checks(r"\w+_(retain|free)(?<!State_free)")
def check_reference_counts(name, family, device):
    made = new_object(name)
    pointer, before = made._as_parameter_, references(made)
    sibling(name, "retain")(None, pointer)
    assert references(made) == before + 1
    sibling(name, "free")(None, pointer)
    assert references(made) == before


@checks(r"\w+_(setFlag|clearFlag)")
def check_flags(name, family, device):
    made = new_object(name)
    flag = ctypes.c_byte.from_address(made._as_parameter_.value + (44 if "Tensor" in name else 20))
    before = flag.value
    sibling(name, "setFlag")(None, made, 64)
    assert flag.value == before | 64
    sibling(name, "clearFlag")(None, made, 64)
    assert flag.value == before


@checks("Tensor_freeCopyTo")
def check_free_copy_to(name, family, device):
    source, target = new_object(name), new_object(name, [0, 0, 0])
    TH.thx_tensor_retain(source._as_parameter_)
    TH[name](None, source._as_parameter_, target)
    assert (target.tolist(), references(source)) == ([1, 2, 3], 1)


@checks(r"\w+_data")
def check_data(name, family, device):
    made = new_object(name)
    assert ctypes.cast(TH[name](None, made), ctypes.c_void_p).value == made.data_ptr() > DEVICE_BIT


@checks(r"\w+_getDevice")
def check_device(name, family, device):
    assert TH[name](None, new_object(name)) == 1
    if family == "Tensor_getDevice":
        blank = sibling(name, "new")(None)
        assert TH[name](None, blank) == -1
        TH.thx_tensor_free(blank)


@checks("Tensor_checkGPU")
def check_same_gpu(name, family, device):
    here, there, empty = new_object(name, where="cuda:0"), new_object(name), new_object(name, [])
    assert TH[name](None, 4, here, None, empty, here) == 1
    assert TH[name](None, 2, here, there) == 0


# ---- Making storages ----


def take_storage(name, pointer):
    assert TH.thx_storage_device(pointer) == 0
    values = describe(pointer, name.split("_")[0])[1].tolist()
    TH.thx_storage_free(pointer)
    return values


@checks("Storage_newWithSize[1-4]")
def check_storage_of_values(name, family, device):
    values = [5, 6, 7, 8][: int(name[-1])]
    assert take_storage(name, TH[name](None, *values)) == values


@checks("Storage_(newWithSize|newWithAllocator)")
def check_storage_of_size(name, family, device):
    allocator = [TH.THCState_getDeviceAllocator(None), None] if "Allocator" in name else []
    storage = TH[name](None, 3, *allocator)
    sibling(name, "fill")(None, storage, 4)
    assert take_storage(name, storage) == [4, 4, 4]


def allocate(nbytes):
    block = ctypes.c_void_p()
    assert TH.THCudaMalloc(None, ctypes.byref(block), nbytes) == 0
    return block


@checks("Storage_newWithData(AndAllocator)?")
def check_storage_on_data(name, family, device):
    allocator = [TH.THCState_getDeviceAllocator(None), None] if "Allocator" in name else []
    block = allocate(16)
    storage = TH[name](None, block, 2, *allocator)
    assert TH.thx_storage_data(storage) == block.value
    sibling(name, "fill")(None, storage, 4)
    sibling(name, "resize")(None, storage, 30)
    assert take_storage(name, storage)[:2] == [4, 4]
    assert block.value not in device.blocks


@checks("Storage_rawCopy")
def check_raw_copy(name, family, device):
    source, target = new_object(name), new_object(name, [0, 0, 0])
    TH[name](None, target, source.data_ptr())
    assert target.tolist() == [1, 2, 3]


# ---- The state ----


@checks("THCState_(alloc|free)|THCudaInit|THCState_getNumDevices")
def check_start(name, family, device):
    state = TH.THCState_alloc()
    TH.THCudaInit(state)
    assert state
    assert TH.THCState_getNumDevices(state) == 2
    TH.THCState_free(state)


@checks("THCState_getCurrent.*")
def check_current(name, family, device):
    device.current = 1
    assert TH.THCState_getCurrentDevice(None) == 1
    assert TH.THCState_getCurrentStream(None) == 0x1001
    assert TH.THCState_getCurrentStreamOnDevice(None, 0) == 0x1000


@checks("THCudaMalloc|THCudaFree")
def check_raw_memory(name, family, device):
    block = allocate(24)
    assert device.blocks[block.value].numel() == 24
    assert [TH.THCudaFree(None, block) for _ in range(2)] == [0, 1]
    assert not device.blocks


@checks("thx_cuda_malloc")
def check_raising_malloc(name, family, device):
    block = TH[name](None, 24)
    assert device.blocks[block].numel() == 24
    assert TH.THCudaFree(None, block) == 0
    with pytest.raises(th.THError, match="allocate"):
        TH[name](None, 2**60)


@checks("THCState_getDeviceAllocator|THCCachingAllocator_get")
def check_default_allocator(name, family, device):
    assert TH.THCCachingAllocator_get() == TH.THCState_getDeviceAllocator(None)
    check_storage_on_data("THCudaStorage_newWithDataAndAllocator", family, device)


@checks("THCSetGCHandler|THCudaShutdown")
def check_collector(name, family, device):
    seen = []
    collect = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(seen.append)
    TH.THCSetGCHandler(None, collect, 7)
    for _ in range(2):
        assert TH.THCudaMalloc(None, ctypes.byref(ctypes.c_void_p()), 2**60) == 2
        TH.THCudaShutdown(None)
    assert seen == [7]


@checks("THC_(float2half|half2float)")
def check_half(name, family, device):
    third = TH.THC_float2half(1 / 3)
    assert third.x == np.float16(1 / 3).view(np.uint16)
    assert TH.THC_half2float(third) == float(np.float16(1 / 3))


# ---- Random numbers: (arguments, expected mean, expected deviation) ----

_COUNT = 4000
_HALVES, _TWOS = [0.5] * _COUNT, [2] * _COUNT
_DRAWS = {
    "clampedRandom": (dict(low=2, high=6), 3.5, 1.118),
    "cappedRandom": (dict(high=4), 1.5, 1.118),
    "geometric": (dict(p=0.5), 2, 1.414),
    "bernoulli": (dict(p=0.25), 0.25, 0.433),
    "bernoulli_.*": (dict(p=_HALVES), 0.5, 0.5),
    "exponential": ({"lambda": 2}, 0.5, 0.5),
    "uniform": (dict(low=1, high=3), 2, 0.577),
    "normal": (dict(mean=1, deviation=2), 1, 2),
    "logNormal": (dict(mean=0, deviation=0.25), 1.032, 0.262),
    "rand": (dict(size=[_COUNT]), 0.5, 0.289),
    "randn": (dict(size=[_COUNT]), 0, 1),
    "normal_.*": (dict(mean=0.5, means=_HALVES, deviation=2, deviations=_TWOS), 0.5, 2),
    "multinomial": (dict(weights=[1, 0, 3], samples=_COUNT, replacement=1), 1.5, 0.866),
    "multinomialAliasDraw": (dict(aliases=[1, 1], chances=[0.5, 1]), 0.75, 0.433),
}


def draw(name, family, seed=0, **arguments):
    torch.manual_seed(seed)
    call = Call(name, family, parameter_names(name), self=(_COUNT,), **arguments)
    return call.outcome()[1][1]


@checks(f"Tensor_({'|'.join(_DRAWS)})")
def check_distribution(name, family, device):
    arguments, mean, deviation = next(
        row for pattern, row in _DRAWS.items() if re.fullmatch(f"Tensor_{pattern}", family)
    )
    values = draw(name, family, **arguments)
    assert values.mean() == pytest.approx(mean, abs=0.1 * deviation)
    assert values.std() == pytest.approx(deviation, rel=0.1)
    assert (draw(name, family, **arguments) == values).all()
    assert (draw(name, family, seed=1, **arguments) != values).any()


@checks("Tensor_random")
def check_random_bits(name, family, device):
    values = draw(name, family)
    assert values.min() >= 0
    assert (values % 2 == 1).mean() == pytest.approx(0.5, abs=0.05)


@checks("Tensor_cauchy")
def check_cauchy(name, family, device):
    quartiles = np.percentile(draw(name, family, median=5, sigma=2), [25, 50, 75])
    np.testing.assert_allclose(quartiles, [3, 5, 7], atol=0.4)


@checks("Tensor_randperm")
def check_permutation(name, family, device):
    values = draw(name, family, n=50).tolist()
    assert values != sorted(values) == list(range(50))


@checks("Tensor_multinomialAliasSetup")
def check_alias_table(name, family, device):
    call = Call(
        name, family, parameter_names(name), weights=[0.25, 0.75], aliases=(0,), chances=(0,)
    )
    aliases, chances = (values for _, values in call.outcome()[2:])
    assert (aliases[0], chances.tolist()) == (1, [0.5, 1])


# ---- BLAS, against NumPy. A row of these arrays is a column to BLAS. ----


def blas_operands(name, *shapes):
    element = {"S": "Float", "D": "Double", "H": "Half"}[name[len("THCudaBlas_")]]
    arrays = [np.random.default_rng(i).integers(-3, 4, shape) for i, shape in enumerate(shapes)]
    tensors = [make_tensor(array, element, "cuda:0").contiguous() for array in arrays]
    return arrays, tensors, [tensor.data_ptr() for tensor in tensors]


@checks("Blas_dot")
def check_dot(name, family, device):
    (x, y), _tensors, (px, py) = blas_operands(name, (6,), (3,))
    assert as_number(TH[name](None, 3, px, 2, py, 1)) == x[::2] @ y


@checks("Blas_(gemv|ger)")
def check_level_2(name, family, device):
    (a, x, y), tensors, (pa, px, py) = blas_operands(name, (3, 5), (8,), (3,))
    if family == "Blas_gemv":
        TH[name](None, b"t", 4, 3, 2, pa, 5, px, 2, 3, py, 1)
        assert (to_array(tensors[2]) == 2 * a[:, :4] @ x[::2] + 3 * y).all()
    else:
        TH[name](None, 4, 3, 2, px, 2, py, 1, pa, 5)
        a[:, :4] += 2 * np.outer(y, x[::2])
        assert (to_array(tensors[0]) == a).all()


@checks("Blas_gemm.*")
def check_gemm(name, family, device):
    (a, b, c), tensors, starts = blas_operands(name, (2, 3, 5), (2, 2, 4), (2, 2, 6))
    m, n, k, count = 3, 2, 4, 1 if family == "Blas_gemm" else 2
    steps = [[tensor.stride(0)] if "Strided" in name else [] for tensor in tensors]
    if family == "Blas_gemmBatched":
        lists = [make_tensor([t[0].data_ptr(), t[1].data_ptr()], "Long", "cuda:0") for t in tensors]
        starts = [pointers.data_ptr() for pointers in lists]
    pa, pb, pc = (
        [start, t.stride(1), *s] for start, t, s in zip(starts, tensors, steps, strict=True)
    )
    TH[name](None, b"t", b"n", m, n, k, 2, *pa, *pb, 3, *pc, *[count][: count - 1])
    c[:count, :, :m] = 3 * c[:count, :, :m] + 2 * (b @ a[:, :, :k].transpose(0, 2, 1))[:count]
    assert (to_array(tensors[2]) == c).all()
    assert (device.calls["addmm"] + device.calls["baddbmm"] > 0) == device.runs_kernels
