"""Replays calls recorded from PyTorch 2.13, and from 1.9.1 for named tensors.

A case is a list of steps. Each step has a call, its outcome, and the fields of each named object
that it changed. Where PyTorch changes a tensor and then refuses, the recording expects no change.
"""

import functools
import json
import math
import warnings
from pathlib import Path

import pytest

import th_compat as th

LINES = (Path(__file__).parent / "data" / "traces.jsonl").read_text().splitlines()
CASES = {case["id"]: case["steps"] for case in map(json.loads, LINES)}
FORMATS = {"c": th.contiguous_format, "l": th.channels_last, "d": th.channels_last_3d}
FRESH = {"kind": "tensor", "dtype": "float32", "device": "cpu", "offset": 0, "contig": "c"}
BUILDERS = {"tuple": lambda *items: items, "slice": slice, "complex": complex, "float": float}


def resolve(value, objects):
    if isinstance(value, list):
        return [resolve(item, objects) for item in value]
    if isinstance(value, dict):
        return next(BUILDERS[tag](*resolve(parts, objects)) for tag, parts in value.items())
    if isinstance(value, str) and value[0] in "$@":
        path = value[1:].split(".")
        return functools.reduce(getattr, path, th) if value[0] == "@" else member(objects, path)
    return value


def member(objects, path):
    return functools.reduce(getattr, path[1:], objects[path[0]])


def storage_of(value):
    if isinstance(value, th.Tensor):
        return None if value.is_sparse else value.untyped_storage()
    return value


def observe(name, objects):
    value, storage = objects[name], storage_of(objects[name])
    seen = {"kind": "storage", "device": value.device.type}
    if storage is not None:
        owner = next(key for key, other in objects.items() if storage_of(other) is storage)
        seen |= {"nbytes": storage.nbytes(), "shares": owner if owner != name else None}
    if isinstance(value, th.Tensor):
        seen |= {"dtype": str(value.dtype).split(".")[1], "shape": list(value.shape)}
        if value.is_sparse:
            dims = [value.sparse_dim(), value.dense_dim()]
            return seen | {"kind": "sparse", "dims": dims, "nnz": value._nnz()}
        seen |= {
            "kind": "tensor",
            "stride": list(value.stride()),
            "offset": value.storage_offset(),
            "contig": "".join(key for key, each in FORMATS.items() if value.is_contiguous(each)),
            "names": list(value.names) if value.has_names() else None,
        }
    return seen


def is_recorded_as(number, recorded):
    if recorded is None:
        return True
    if isinstance(recorded, list):
        return is_recorded_as(number.real, recorded[0]) and is_recorded_as(number.imag, recorded[1])
    return repr(number) == recorded if isinstance(recorded, str) else number == recorded


def is_same(result, expected):
    if isinstance(expected, list):
        return len(result) == len(expected) and all(map(is_same, result, expected))
    return result is expected or (isinstance(result, int) and result == expected)


def run_step(step, objects):
    call = step["call"]
    function = resolve(call if call[0] == "$" else f"@{call}", objects)
    args = resolve(step.get("args", []), objects)
    kwargs = {key: resolve(value, objects) for key, value in step.get("kwargs", {}).items()}
    if "error" in step:
        with pytest.raises(Exception) as caught:
            function(*args, **kwargs)
        assert caught.type.__name__ == step["error"]
        assert not step.get("exact") or str(caught.value) == step["message"]
        return
    result = function(*args, **kwargs)
    if "as" in step and isinstance(result, (list, tuple)):
        objects |= {f"{step['as']}{i}": item for i, item in enumerate(result)}
    elif "as" in step and result is not None:
        objects[step["as"]] = result
    if "returns" in step:
        assert is_same(result, resolve(step["returns"], objects)), step


@pytest.mark.parametrize("case", CASES)
def test_recorded_case(case):
    objects, expected = {}, {}
    for step in CASES[case]:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            run_step(step, objects)
        assert "error" in step or step.get("warns", False) in (None, bool(caught))
        for name, changes in step.get("state", {}).items():
            expected[name] = expected.get(name, FRESH) | changes
        for name, fields in expected.items():
            seen = observe(name, objects)
            assert seen == {field: fields.get(field) for field in seen}, (step, name)
            if fields.get("values") is not None:
                numbers = objects[name].rename(None).reshape(math.prod(seen["shape"])).tolist()
                assert len(numbers) == len(fields["values"])
                assert all(map(is_recorded_as, numbers, fields["values"])), (step, name)
