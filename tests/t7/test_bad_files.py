"""A damaged file gives a ValueError that names the cause, and nothing worse."""

import os
import random

import pytest
from support.t7_files import (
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

ROUNDS = int(os.environ.get("TH_COMPAT_FUZZ_EXAMPLES", "500"))
THREE = storage("Float", [1, 2, 3])
SAMPLE = table(
    ("weight", tensor("Float", [2, 2], [1, 2], 1, storage("Float", range(5), index=1))),
    ("bias", tensor("Cuda", [3], [0], 0, ints(4, 1))),
    (instance("nn.Id", {"a": True}, index=2), array(ints(4, 2), ints(3, 3), 1.5)),
    (1, ints(8, 4) + text("code") + array(storage("Byte", [10]), storage("Long", [7, 80]))),
    index=3,
)
BAD = {
    "unknown type 9": array(ints(9)),
    "negative length -1": ints(2, -1),
    "a string has length 2000000000": ints(2, 2_000_000_000),
    "a table has length 2000000000": ints(3, 1, 2_000_000_000),
    f"Storage has length {2**61}": instance("torch.DoubleStorage", [("l", [2**61])]),
    "needs 4 elements, but its storage has 3": tensor("Float", [3], [1], 1, THREE),
    f"needs {2**63 + 1} elements": tensor("Float", [3], [2**62], 0, THREE),
    "needs 1 elements, but its storage has 0": tensor("Float", [1], [1], 0, None),
    "negative size": tensor("Float", [-1], [1], 0, THREE),
    "negative stride": tensor("Float", [2], [-1], 2, THREE),
    "negative offset": tensor("Float", [2], [1], -1, THREE),
    "too many elements": tensor("Float", [2**40] * 2, [0, 0], 0, THREE),
    "0 to 64 dimensions, not 65": tensor("Float", [1] * 65, [1] * 65, 0, THREE),
    "IntTensor is missing or of another type": tensor("Int", [1], [1], 0, THREE),
    "FloatTensor is missing or of another type": tensor("Float", [1], [1], 0, array()),
    "two different types": array(ints(4, 1), index=1),
    "nil or NaN as a key": table((None, 1)),
    "repeats a key": table((1, "a"), (1, "b")),
    "a boolean key and its number": table((1, "a"), (True, "b")),
    "write method of its own.*in a 'my.Class'": instance("my.Class", 5),
    "not saved as a table of its fields": array(instance("a", ints(3, 1)), index=1),
    "more data after": lua(1) + lua(2),
    "nested more than 10000 deep": [p for i in range(1, 10_002) for p in ints(3, i, 1)] + THREE,
}


@pytest.fixture
def load(tmp_path):
    def load(data, **options):
        (tmp_path / "bad.t7").write_bytes(data)
        return th_compat.load_t7(tmp_path / "bad.t7", long_size=options.get("long_size", 8))

    return load


@pytest.mark.parametrize("order", ["<", None])
@pytest.mark.parametrize("cause", BAD)
def test_the_cause_is_named(load, cause, order):
    with pytest.raises(ValueError, match=f"cannot load .*bad.t7.*{cause}"):
        load(encode(BAD[cause], order))


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "is empty"),
        (b"PK\3\4", "PyTorch file"),
        (b"<html>", "not a Torch7 file"),
        (b"1\nfive\n", "expected a number, but found b'five' .at line 2"),
        (b"2\n1.5\n", "expected an integer"),
        (b"2\n2\nabc\n", "not 2 bytes long"),
        (encode(storage("Short", [40000]), None), "does not fit in 16 bits"),
    ],
)
def test_other_files(load, data, cause):
    with pytest.raises(ValueError, match=cause):
        load(data)


def test_a_wrong_long_size(load):
    with pytest.raises(ValueError, match="must be 4 or 8"):
        load(b"", long_size=2)
    with pytest.raises(ValueError, match="cannot load"):
        load(encode(SAMPLE, long_size=4))


@pytest.mark.parametrize("options", FORMATS.values(), ids=FORMATS)
def test_every_truncation_is_noticed(load, options):
    data = encode(SAMPLE, **options)
    assert load(data, **options)["bias"].tolist() == [0, 0, 0]
    for length in range(1, len(data)):
        with pytest.raises(ValueError, match="ends too soon"):
            load(data[:length], **options)


def damage(rng, value, options):
    """Change a few numbers to ones on an edge, and then perhaps a few bytes."""
    pieces = list(value)
    for _ in range(rng.randrange(3)):
        place = rng.choice([i for i, (code, _) in enumerate(pieces) if code in "il"])
        code, values = pieces[place]
        limit = 2 ** (63 if code == "l" and "long_size" not in options else 31)
        edges = [-limit, -1, 0, 1, 2, 3, 4, 64, 65, limit // 2, limit - 1]
        pieces[place] = code, [rng.choice([*edges, old]) for old in values]
    data = bytearray(encode(pieces, **options))
    for _ in range(rng.choice([0, 0, 1, 3])):
        place, other = rng.randrange(len(data)), rng.randrange(len(data))
        patch = rng.choice([b"", rng.randbytes(1), data[other : other + rng.randrange(40)]])
        data[place : place + rng.choice([1, len(patch)])] = patch
    return data


def check_tensors_fit(value, seen):
    if isinstance(value, th_compat.Tensor):
        value.data_ptr()  # refuses a tensor that reaches outside its storage
    elif isinstance(value, dict | list) and id(value) not in seen:
        seen.add(id(value))
        for item in value.values() if isinstance(value, dict) else value:
            check_tensors_fit(item, seen)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", FORMATS)
def test_random_damage(load, name):
    rng, refused = random.Random(name), 0
    for _ in range(ROUNDS):
        try:
            loaded = load(damage(rng, SAMPLE, FORMATS[name]), **FORMATS[name])
        except ValueError as error:
            assert "cannot load" in str(error)
            refused += 1
        else:
            check_tensors_fit(loaded, set())
    assert 0 < refused < ROUNDS
