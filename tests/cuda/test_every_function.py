"""Runs every THC function that the library exports on the test device, and checks its values.

Functions are grouped into families, such as Tensor_add for all eight types. A family is compared
with its TH twin unless a check below claims it, and fails if it has neither.
"""

import ctypes
import re

import numpy as np
import pytest
import torch
from support.cuda_device import DEVICE_BIT, mock_variable
from support.cuda_draws import check_of_draws
from support.cuda_twins import (
    TH,
    as_number,
    check_against_twin,
    describe,
    exported_families,
    make_tensor,
    math_families,
    parse_struct,
    to_array,
)

import th_compat as th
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


@pytest.mark.parametrize("family", FAMILIES)
def test_family(family, device, monkeypatch):
    """Math is staged here. tests/gpu/test_math.py has it run on the device."""
    check_family(family, device, monkeypatch, runs_kernels=family not in math_families())


@pytest.mark.parametrize("family", [f for f in FAMILIES if re.search("Blas|_(copy|fill|zero)$", f)])
def test_family_when_staged(family, device, monkeypatch):
    check_family(family, device, monkeypatch, runs_kernels=False)


def check_family(family, device, monkeypatch, runs_kernels):
    device.runs_kernels = runs_kernels
    check = next((c for pattern, c in CHECKS.items() if re.fullmatch(pattern, family)), None)
    called, call = set(), GuardedFunction.__call__
    monkeypatch.setattr(
        GuardedFunction, "__call__", lambda f, *args: called.add(f.__name__) or call(f, *args)
    )
    for name in FAMILIES[family]:
        called.clear()
        if check:
            check(name, family, device)
        else:
            (check_of_draws(family) or check_against_twin)(name, family)
        assert name in called


# ---- Lifetime, flags and devices ----


def new_object(name, values=(1, 2, 3), where="cuda:1"):
    element, kind, _ = parse_struct(name)
    tensor = make_tensor(values, element, where)
    return tensor if kind == "Tensor" else tensor.storage()


def references(made):
    counter = "thx_tensor_use_count" if isinstance(made, th.Tensor) else "thx_storage_use_count"
    return TH[counter](made)


@checks("(Tensor|Storage)_(retain|free)")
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
    with pytest.raises(RuntimeError, match="can't allocate"):  # torch's own error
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


# ---- Streams, seeds and page-locked memory ----


class Stream(ctypes.Structure):
    _fields_ = (("stream", ctypes.c_void_p), ("device", ctypes.c_int), ("refcount", ctypes.c_int))


@checks("THCStream_(new.*|retain|free|stream|device)")
def check_new_stream(name, family, device):
    device.current = 1
    first, second = TH.THCStream_new(0), TH.THCStream_newWithPriority(1, -1)
    assert TH.THCStream_stream(first) == Stream.from_address(first).stream
    assert TH.THCStream_stream(first) != TH.THCStream_stream(second)
    assert TH.THCStream_device(second) == 1
    TH.THCStream_retain(first)
    TH.THCStream_free(first)
    assert TH.THCStream_new(0) != first
    TH.THCStream_free(first)
    assert TH.THCStream_new(1) != first == TH.THCStream_new(0)
    blocking = ("new blocking stream", 1)
    assert device.runtime.events == [
        blocking,
        ("new stream", 1, -1),
        blocking,
        ("new stream", 1, 0),
    ]


@checks("THCStream_defaultStream|THCState_[gs]etStream.*")
def check_set_stream(name, family, device):
    own, before = TH.THCStream_new(1), TH.THCState_getStream(None)
    TH.THCState_setStream(None, own)
    assert TH.THCState_getStreamOnDevice(None, 0) == own
    assert TH.THCState_getCurrentStream(None) == TH.THCStream_stream(own)
    TH.THCState_setStream(None, before)
    assert TH.THCState_getCurrentStream(None) == 0x1000
    TH.THCState_setStreamOnDevice(None, 1, TH.THCStream_defaultStream(1))
    assert not TH.THCState_getCurrentStreamOnDevice(None, 1)
    with pytest.raises(th.THError, match="it is on cuda:0, not on cuda:1"):
        TH.THCState_setStreamOnDevice(None, 1, own)


@checks("THCRandom_.*")
def check_seed(name, family, device):
    generators = [torch.Generator().manual_seed(1) for _ in range(2)]
    device.runtime.generator = generators.__getitem__
    device.current = 1
    seed = 2**64 - 5
    if name.startswith("THCRandom_seed"):
        seed = TH[name](None)
    else:
        TH[name.replace("initialSeed", "manualSeed")](None, seed)
    assert TH.THCRandom_initialSeed(None) == seed
    assert [each.initial_seed() for each in generators] == [seed if "All" in name else 1, seed]


@checks("THCudaHost.*|THCState_getCudaHostAllocator")
def check_page_locked_memory(name, family, device):
    block = TH.THCudaHostAlloc(None, 24)
    assert device.host_blocks[block].numel() == 24
    TH.THCudaHostRecord(None, block)
    assert device.runtime.events == [("record", block, 0x1000)]
    TH.THCudaHostFree(None, block)
    storage = TH.THFloatStorage_newWithAllocator(3, TH.THCState_getCudaHostAllocator(None), None)
    TH.THFloatStorage_fill(storage, 2)
    TH.THFloatStorage_resize(storage, 50)
    assert list(device.host_blocks) == [TH.thx_storage_data(storage)]
    assert TH.THFloatStorage_get(storage, 2) == 2
    TH.THFloatStorage_free(storage)
    assert not device.host_blocks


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
    before = mock_variable("calls").value
    TH[name](None, b"t", b"n", m, n, k, 2, *pa, *pb, 3, *pc, *[count][: count - 1])
    c[:count, :, :m] = 3 * c[:count, :, :m] + 2 * (b @ a[:, :, :k].transpose(0, 2, 1))[:count]
    assert (to_array(tensors[2]) == c).all()
    assert mock_variable("calls").value - before == count * device.runs_kernels
