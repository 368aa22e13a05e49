"""What `torch.load` opens without a flag, what it refuses, and what earlier releases saved."""

import json
import pickle
import shutil
import sys
from pathlib import Path

import pytest
from support.old_program import Program

FORMAT_1 = Path(__file__).parent / "checkpoints" / "format_1.pt"
UTIL = """
    import collections, enum, torch
    class Logger:
        def __init__(self, path="notes.txt"): open(path, "w")
    class Opener:
        def __new__(cls, path): open(path, "w")
    class Cleaner:
        def __del__(self): open("notes.txt", "w")
    class Mode(enum.Enum):
        FAST = 1
    class Net(torch.nn.Module):
        def answer(self): return 42
        def clear(self): open("notes.txt", "w")
        def __setstate__(self, state): super().__setstate__(state | {"seen": add(1)})
    def add(value="notes.txt"): return open(value, "w") if value != 1 else 2
    Pair = collections.namedtuple("Pair", "a b")
"""
PATH = pickle.dumps("notes.txt", 0)[:-1]
LOGGER, EMPTY = b"cutil\nLogger\n", b"cargparse\nNamespace\n)\x81"
HOSTILE = {
    "constructor": LOGGER + b"(" + PATH + b"tR",
    "old_instance": b"(" + PATH + b"iutil\nLogger\n",
    "new": b"cutil\nOpener\n(" + PATH + b"t\x81",
    "function_named_like_a_method": b"cutil\nadd\n)R",
    "finalizer": b"cutil\nCleaner\n)\x81",
    "reconstructor": b"ccopyreg\n_reconstructor\n(" + LOGGER * 2 + PATH + b"tR",
    "rebuild": b"ctorch._tensor\n_rebuild_from_type_v2\n(" + LOGGER + b"N)NtR",
    "as_setstate": EMPTY + b"}V__setstate__\n" + LOGGER + b"sb" + PATH + b"b",
    "as_keys": b"cbuiltins\ndict\n(" + EMPTY + b"}Vkeys\n" + LOGGER + b"sbtR",
    "method": b"cbuiltins\ngetattr\n(cutil\nNet\n)\x81Vclear\ntR)R",
    "method_of_a_path": b"cbuiltins\ngetattr\n(cpathlib\nPath\n(" + PATH + b"tRVunlink\ntR)R",
    "partial": b"cfunctools\npartial\n(" + LOGGER + PATH + b"tR",
    "script": b"cclean\nAnything\n",
    "script_in_a_package": b"ctools.clean\nAnything\n",
    "restore": b"cth_compat._old.saved\nrestore\n(V0.4\nVos.remove\ntR(" + PATH + b"tR",
}
PROGRAM = """
    import argparse, functools, io, json, pathlib, pickle, torch, torch.nn as nn
    import torch.nn.functional as F, util

    results = {}
    for name, code in json.load(open("hostile.json")).items():
        try:
            torch.load(io.BytesIO(b"\\x80\\x02" + code.encode("latin-1") + b"."))
        except pickle.UnpicklingError as error:
            results[name] = ["--trust-pickles" in str(error), open("notes.txt").read()]

    net = util.Net()
    net.hook, net.block, net.mode, net.pair = net.answer, util.Net, util.Mode.FAST, util.Pair(1, 2)
    net.functions = [F.relu, torch.tanh, util.add, functools.partial(nn.BatchNorm1d, eps=0.5)]
    net.options = argparse.Namespace(out=pathlib.Path("runs"))
    torch.save(net, "net.pt")
    net = torch.load("net.pt", map_location=lambda storage, place: storage)
    relu, tanh, add, norm = net.functions
    results["ordinary"] = [
        net.hook(), net.block is util.Net, net.mode.name, net.pair.b, net.seen,
        str(net.options.out), relu == F.relu, tanh == torch.tanh, add(1), norm(1).eps,
    ]
    distance = nn.Sequential(nn.ReLU(), nn.MSELoss())
    distance.register_forward_hook(util.add)
    torch.save([nn.PairwiseDistance(), F.dropout, distance], "old.pt")
    print(json.dumps(results))
"""


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    program = Program(tmp_path_factory.mktemp("checkpoints"))
    clean = "open('notes.txt', 'w')\nprint('Anything')"
    hostile = json.dumps({name: code.decode("latin-1") for name, code in HOSTILE.items()})
    program.write({"util.py": UTIL, "notes.txt": "kept", "hostile.json": hostile})
    program.write({"clean.py": clean, "tools/__init__.py": clean, "tools/clean.py": clean})
    [line] = program.lines(PROGRAM, "--torch", "0.3")
    return program, json.loads(line)


@pytest.mark.parametrize("name", HOSTILE)
def test_a_file_cannot_start_the_programs_code(saved, name):
    assert saved[1][name] == [True, "kept"]


def test_ordinary_contents_need_no_flag(saved):
    assert saved[1]["ordinary"] == [42, True, "FAST", 2, 2, "runs", True, True, 2, 0.5]


def test_a_saved_model_keeps_its_release_and_names_one_module(saved):
    source = """
import re, torch
distance, dropout, _ = torch.load("old.pt", weights_only=False)
x = torch.ones(3, 33)
print(list(distance(x, x).shape), dropout(x).min().item())
print(*set(re.findall(r"th_compat\\.[\\w.]+", open("old.pt", encoding="latin-1").read())))
"""
    lines = saved[0].start([sys.executable, "-c", source]).stdout.splitlines()
    assert lines == ["[3, 1] 1.0", "th_compat._old.saved"]


RESUME = """
    import json, torch
    s = type("Saved", (), torch.load("format_1.pt", weights_only=False))
    def step():
        s.schedule.step()
        s.optimizer.zero_grad()
        x = torch.autograd.Variable(s.x)
        loss = s.loss(s.activation(s.model(x) + 1), x.new_zeros(2, 1, 4, 4))
        loss.backward()
        s.optimizer.step()
        return float(loss.detach())
    s.model.load_state_dict(dict(s.model.state_dict()))
    shape = list(s.distance(s.x[:, 0, 0], s.x[:, 0, 1]).shape)
    memory = float(s.functions.tanh(s.x * 0).sum() + s.memory(s.x.view(2, 1, 4))[0].data.sum())
    print(json.dumps([*(step() for _ in range(3)), memory, *shape]))
"""


@pytest.mark.parametrize("runner", [["-m", "th_compat", "run", "--torch", "0.3"], []])
def test_format_1_trains_on_as_it_would_have(program, runner):
    """The values are what checkpoints/format_1.txt printed."""
    shutil.copy(FORMAT_1, program.folder)
    program.write({"main.py": RESUME})
    got = json.loads(program.start([sys.executable, *runner, "main.py"]).stdout)
    assert got == pytest.approx([15.014028, 12.834047, 11.793024, -0.351651, 2, 1], rel=1e-4)


def test_the_programs_own_kind_of_file_can_be_read(program):
    source = """
        import io, torch
        class Counted(io.BytesIO):
            def read(self, *count): return super().read(*count)
            def readline(self): return super().readline()
            def seek(self, *place): return super().seek(*place)
        for is_zip in (False, True):
            file = Counted()
            torch.save([torch.ones(1)], file, _use_new_zipfile_serialization=is_zip)
            file.seek(0)
            print(torch.load(file)[0].tolist())
    """
    assert program.lines(source, "--torch", "1.7") == ["[1.0]"] * 2
