"""What load_t7 makes of good files."""

import codecs
import copy
import math
import pickle
from pathlib import Path

import pytest
from support.t7_files import (
    CODES,
    FORMATS,
    array,
    encode,
    instance,
    ints,
    lua,
    storage,
    table,
    tensor,
    text,
)

import th_compat

DATA = Path(__file__).with_name("data")


@pytest.fixture(params=FORMATS)
def load(request, tmp_path):
    options = FORMATS[request.param]

    def load(value):
        (tmp_path / "saved.t7").write_bytes(encode(lua(value), **options))
        return th_compat.load_t7(tmp_path / "saved.t7", long_size=options.get("long_size", 8))

    return load


@pytest.mark.parametrize("value", [None, True, False, 3, -0.5, 1e300, -math.inf, "", " é\n1 "])
def test_plain_values(load, value):
    assert (load(value), type(load(value))) == (value, type(value))


def test_numbers_and_strings_lose_nothing(load):
    assert math.copysign(1, load(-0.0)) == -1
    assert math.isnan(load(math.nan))
    assert load(b"\xff\0").encode("utf-8", "surrogateescape") == b"\xff\0"


def test_a_table_is_a_list_only_if_its_keys_are_1_to_n(load):
    assert load(table((2, "b"), (1, "a"))) == ["a", "b"]
    assert load({}) == []
    for other in [{0: "a", 1: "b"}, {1: "a", 3: "b"}, {1: "a", "n": 1}, {True: "a"}, {1.5: "a"}]:
        assert load(other) == other


@pytest.mark.parametrize("device", ["", "Cuda"])
@pytest.mark.parametrize("name", [name for name in CODES if name])
def test_each_element_type(load, device, name):
    saved = "Cuda" if (device, name) == ("Cuda", "Float") else device + name
    loaded = load(tensor(saved, [2, 2], [1, 3], 1, storage(saved, [9, 10, 13, 32, 0, 127])))
    assert loaded.dtype == getattr(th_compat, f"{name}Storage")().dtype
    assert (loaded.tolist(), loaded.stride()) == ([[10, 0], [13, 127]], (1, 3))
    assert loaded.device.type == "cpu"


def test_tensors_and_storages_stay_shared(load):
    first, second, again, memory = load(
        array(
            tensor("Long", [2], [2], 0, storage("Long", [1, 2, -3], index=1), index=2),
            tensor("Long", [2, 3], [0, 1], 0, ints(4, 1)),
            ints(4, 2),
            ints(4, 1),
        )
    )
    first.resize_(9)[2] = 7
    assert again is first
    assert second.tolist() == [[1, 2, 7]] * 2
    assert isinstance(memory, th_compat.LongStorage) and memory[2] == 7


@pytest.mark.parametrize("elements", [None, storage("Int", []), storage("Int", [1])])
def test_an_empty_tensor(load, elements):
    loaded = load(tensor("Int", [], [], 0, elements))
    assert (loaded.shape, loaded.dtype) == ((0,), th_compat.int32)


def test_an_object_knows_its_class(load):
    loaded = load(instance("nn.Dropout", {"p": 0.5}))
    assert isinstance(loaded, dict) and loaded == {"p": 0.5}
    assert (loaded.class_name, loaded.version) == ("nn.Dropout", 1)
    assert repr(loaded) == "nn.Dropout({'p': 0.5})"
    unversioned = load(ints(4, 1) + text("nn.Old") + array("a"))
    assert (unversioned, unversioned.class_name, unversioned.version) == ({1: "a"}, "nn.Old", 0)
    assert load(instance("nn.GPU", array("type", 1) + lua({"device": 1}))) == {"device": 1}


def test_cycles_hold_also_through_keys_and_copies(load):
    node = instance("graph.Node", table(("self", ints(4, 2)), (ints(3, 1), "root")), index=2)
    loaded = load(array(ints(3, 1), node, index=1))
    for root in [loaded, copy.deepcopy(loaded), pickle.loads(pickle.dumps(loaded))]:
        assert root[0] is root and root[1]["self"] is root[1]
        assert root[1][th_compat.T7Key(root)] == "root"
        assert root[1].class_name == "graph.Node"
    assert "..." in repr(loaded)


@pytest.mark.parametrize("start", [ints(6), ints(7, 1), ints(8, 1)])
def test_a_function_is_kept_as_data(load, start):
    loaded = load(start + text("os.exit(1)") + array(5))
    assert loaded == {"bytecode": b"os.exit(1)", "upvalues": [5]}
    assert loaded.class_name == "function"


def test_nesting_far_deeper_than_python_recurses(load):
    inner = load([p for i in range(1, 9000) for p in ints(3, i, 1) + lua(1)] + lua("end"))
    for _ in range(1, 9000):
        (inner,) = inner
    assert inner == "end"


@pytest.mark.parametrize(
    "edit",
    [
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: codecs.BOM_UTF8 + data,
        lambda data: data.replace(b"5 6", b"5\t6") + b"\n\n",
    ],
)
def test_an_ascii_file_that_an_editor_saved(tmp_path, edit):
    value = array("two\nlines", tensor("Int", [2], [1], 0, storage("Int", [5, 6])))
    (tmp_path / "a.t7").write_bytes(edit(encode(value, order=None)))
    words, numbers = th_compat.load_t7(str(tmp_path / "a.t7"))
    assert (words, numbers.tolist()) == ("two\nlines", [5, 6])


@pytest.mark.parametrize("name", ["binary.t7", "ascii.t7"])
def test_what_torch7_wrote(name):
    """These two files are the output of torch.save at Torch7's commit 814ea4a."""
    saved = th_compat.load_t7(DATA / name)
    assert saved["self"] is saved and saved["list"] == [1.5, "two", False, ""]
    assert saved["bytes"].tolist() == [10, 32, 255] and saved["half"].tolist() == [0.5, -2]
    assert saved["empty"].shape == (0,) and saved["size"].tolist() == [2, 3]
    assert saved["layer"].class_name == "demo.Layer"
    assert saved["layer"]["weight"].tolist() == [[1, 2, 3], [4, 5, 6]]
    saved["layer"]["weight"][1, 1] = 0
    assert saved["column"].tolist() == [2, 0]
    assert saved["function"]["upvalues"][0]["value"] == 7
    assert len(saved["generator"]["state"]) == 5048
