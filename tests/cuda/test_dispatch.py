"""What goes to the backend and what is staged must give one answer, and the same errors."""

import math

import numpy as np
import pytest
import torch
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support.cuda_twins import TH, make_tensor, to_array

import th_compat as th
from th_compat._bridge import _placement

NAN, INF = math.nan, math.inf


def on(values, where="cuda:0", element="Float"):
    return make_tensor(values, element, where)


def both_ways(device, work):
    """Return what `work` gives or raises with the backend's kernels, and then without."""
    outcomes = []
    for device.runs_kernels in (True, False):
        try:
            outcomes.append(work())
        except th.THError as error:
            outcomes.append(str(error))
    return outcomes


UNARY = ["neg", "abs", "sign", "sqrt", "rsqrt", "sigmoid", "ceil", "log", "cinv", "tanh"]
BINARY = ["cmul", "cdiv", "cmax", "cmin", "cpow", "atan2", "ltTensorT", "neTensorT"]
WITH_VALUE = ["add", "div", "pow", "cmaxValue", "cminValue", "geValueT"]
SPECIAL = [NAN, INF, -INF, 0.0, -2.0, 0.5, 3.0]


@pytest.mark.parametrize("name", [*UNARY, *BINARY, *WITH_VALUE, "clamp", "maxall", "minall"])
def test_special_values(name, device):
    a, b = np.meshgrid(SPECIAL, SPECIAL)
    function = TH[f"THCudaTensor_{name}"]
    extras = [[on(b)]] if name in BINARY else [[]]
    extras = [[value] for value in SPECIAL] if name in WITH_VALUE else extras
    extras = [[-1, 1], [1, -1], [NAN, 1]] if name == "clamp" else extras

    def work():
        if name.endswith("all"):
            return [function(None, on(a)), function(None, on(a[1:, 1:]))]
        results = [on([]) for _ in extras]
        for result, extra in zip(results, extras, strict=True):
            function(None, result, on(a), *extra)
        return [to_array(result) for result in results]

    np.testing.assert_allclose(*both_ways(device, work), rtol=1e-6)
    assert device.calls[name] > 0


@pytest.mark.parametrize("element", ["Byte", "Char", "Long"])
@pytest.mark.parametrize("name", ["add", "sub", "mul", "cadd", "csub", "div", "neg", "abs"])
def test_integers_wrap_alike(element, name, device):
    limits = np.iinfo({"Byte": np.uint8, "Char": np.int8, "Long": np.int64}[element])

    def work():
        results = []
        for value in (limits.min, limits.max):
            a = on([limits.min, limits.max, 1], element=element)
            extra = [] if name in ("neg", "abs") else [value, a] if name[0] == "c" else [value]
            TH[f"THCuda{element}Tensor_{name}"](None, a, a, *extra)
            results.append(a.tolist())
        return results

    with_kernels, staged = both_ways(device, work)
    assert with_kernels == staged


VIEWS = st.tuples(
    st.sampled_from([(2, 2), (4,), (2, 3), (1, 4), (2, 1), ()]),
    st.lists(st.integers(0, 4), min_size=2, max_size=2),
    st.integers(0, 12),
)
CALLS = {
    "copy": lambda result, a, b: (result, a),
    "fill": lambda result, a, b: (result, 7),
    "cadd": lambda result, a, b: (result, a, 2, b),
    "addmm": lambda result, a, b: (result, 2, a, 3, b, b),
    "sum": lambda result, a, b: (result, a, 1, 0),
    "dot": lambda result, a, b: (a, b),
}


@pytest.mark.parametrize("name", CALLS)
@settings(
    max_examples=150,
    derandomize=True,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(views=st.lists(VIEWS, min_size=3, max_size=3), is_in_place=st.booleans())
def test_views_of_one_storage(name, views, is_in_place, device):
    def work():
        whole = on(np.arange(40))
        tensors = [whole.as_strided(size, step[: len(size)], at) for size, step, at in views]
        tensors[1] = tensors[0] if is_in_place else tensors[1]
        answer = TH[f"THCudaTensor_{name}"](None, *CALLS[name](*tensors))
        return answer, tensors[0].shape, tensors[0].stride(), whole.tolist()

    with_kernels, staged = both_ways(device, work)
    assert with_kernels == staged


def test_common_work_never_touches_the_host(device):
    a, result = on([[1, 2], [3, 4]]), on([[0, 0], [0, 0]])
    device.calls.clear()
    TH.THCudaTensor_cmul(None, result, a, a)
    TH.THCudaTensor_addmm(None, result, 1, result, 1, a, a)
    TH.THCudaTensor_zero(None, a)
    assert TH.THCudaTensor_sumall(None, result) == 30 + 54
    assert +device.calls == {"cmul": 1, "sumall": 1}  # the others need no Python


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("cmul", lambda a: (a, on(np.ones((2, 2)), "cuda:1")), "found cuda:0 and cuda:1"),
        ("cmul", lambda a: (a, on(np.ones((2, 2)), "cpu")), "found cuda:0 and cpu"),
        ("cmul", lambda a: (a, on([1, 2, 3])), "inconsistent tensor size"),
        ("cmul", lambda a: (a, on([1, 2, 3, 4], element="Int")), "expected a Float tensor"),
        ("cmul", lambda a: (a, None), "is NULL"),
        ("addmm", lambda a: (1, a, 1, a, on(np.ones((3, 2)))), "size mismatch"),
        ("addmm", lambda a: (1, on([[1, 2]]), 1, a, a), "size mismatch"),
        ("sum", lambda a: (a, 2, 0), "out of range"),
        ("set", lambda a: (on([1], "cuda:1"),), 'on device "cuda:0" to a storage on different'),
        ("select", lambda a: (on([[1]], "cpu"), 0, 0), "the devices must match"),
        ("bernoulli", lambda a: (2.0,), "2"),
        ("normal", lambda a: (0.0, -1.0), "-1"),
    ],
)
def test_a_refused_call_changes_nothing(name, arguments, message, device):
    result = on([9])
    with pytest.raises(th.THError, match=message):
        TH[f"THCudaTensor_{name}"](None, result, *arguments(on([[1, 2], [3, 4]])))
    assert (result.tolist(), result.untyped_storage().nbytes()) == ([9], 4)


@pytest.mark.parametrize("error", [torch.OutOfMemoryError("no room"), KeyboardInterrupt("no room")])
def test_an_exception_in_a_kernel_reaches_the_caller(error, device, monkeypatch):
    def failing(*_):
        raise type(error)(*error.args)

    monkeypatch.setitem(device.kernels, "neg", failing)
    result = on([9])
    with pytest.raises(type(error), match="no room"):
        TH.THCudaTensor_neg(None, result, on([1, 2]))
    assert result.tolist() == [9]


def test_the_backend_asks_torch_cuda_and_waits_for_it_to_start(monkeypatch):
    queued = []
    monkeypatch.setattr(torch.version, "cuda", "13.0")
    monkeypatch.setattr(torch.cuda, "_lazy_call", queued.append)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 3)
    monkeypatch.setattr(torch.cuda, "current_device", lambda: 2)
    monkeypatch.setattr(
        torch.cuda, "current_stream", lambda index: type("Stream", (), {"cuda_stream": 50 + index})
    )
    monkeypatch.setattr(_placement, "current", _placement.Placement())
    _placement.serve_cuda_once_started.__wrapped__()
    assert TH.THCState_getNumDevices(None) == 0
    try:
        queued[0]()
        assert TH.THCState_getNumDevices(None) == 3
        assert TH.THCState_getCurrentStream(None) == 52
    finally:
        TH.thx_backend_register(None)
