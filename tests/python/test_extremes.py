"""Interrupts, finalizers, and input whose size is absurd."""

import signal
import subprocess
import sys
import weakref

import numpy as np
import pytest

import th_compat as th

CHANGES = {
    "resize_": lambda tensor, like: tensor.resize_(like.shape),
    "resize_as_": th.Tensor.resize_as_,
    "set_": th.Tensor.set_,
    "setStorage": lambda tensor, like: th.THTensor_setStorage(
        tensor, like.untyped_storage(), 0, like.shape
    ),
}


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_an_interrupt_leaves_no_stale_shape(change):
    tensor, templates = th.empty(6), [th.empty(2, 3), th.empty(6)]
    previous = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    try:
        for _ in range(40):
            try:
                signal.setitimer(signal.ITIMER_VIRTUAL, 1e-4)
                for like in templates * 10_000:  # bounded: a finalizer may swallow the interrupt
                    change(tensor, like)
                    assert tensor.shape == like.shape
                signal.setitimer(signal.ITIMER_VIRTUAL, 0)
            except KeyboardInterrupt:
                assert len(tensor.shape) == tensor.dim()
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)


@pytest.mark.parametrize("name", ["set_", "setStorage"])
def test_the_old_owners_finalizer_sees_the_new_shape(name):
    array, seen = np.zeros(4, np.float32), []
    tensor = th.from_numpy(array)
    weakref.finalize(array, lambda: seen.append(tensor.shape))
    del array
    assert tensor.shape == (4,)
    CHANGES[name](tensor, th.empty(2, 3))
    assert seen == [(2, 3)]


def test_tensors_of_one_shape_share_what_they_cache():
    first, second = th.empty(2, 3), th.empty(2, 3)
    assert first.shape is second.shape
    assert first.stride() is second.stride()


def test_a_long_chain_of_imports_is_freed_without_deep_recursion():
    code = """
import threading, th_compat as th
def work():
    tensor = first = th.zeros(3)
    for _ in range(50_000):
        tensor = th.from_dlpack(tensor)
    del tensor
    print(first.resize_(99).numel())
threading.stack_size(4 << 20)
threading.Thread(target=work).start()
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "99\n"


def test_a_list_that_holds_itself_twice_is_refused():
    endless = []
    endless += [endless, endless]
    with pytest.raises(ValueError, match="too many dimensions"):
        th.tensor(endless)


@pytest.mark.parametrize(
    "call",
    [
        lambda: th.tensor([[[0] * 2**18] * 2**18] * 2**18),
        lambda: th.empty(2**55, device="meta").unbind(),
        lambda: th.empty(2**55, device="meta").split(1),
    ],
)
def test_what_cannot_fit_fails_before_it_fills_the_memory(call):
    with pytest.raises(MemoryError, match="memory"):
        call()
