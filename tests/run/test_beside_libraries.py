"""Libraries notice nothing of the switches, and the program's objects pass for today's."""

import json

import pytest
from support.old_program import Program

LIBRARY = """
    import inspect, os, torch
    from torch import nn

    class Net(nn.Module):
        def __init__(self):
            super().__init__()
            self.layers = nn.Sequential(nn.Conv1d(1, 2, 1), nn.BatchNorm1d(2), nn.ReLU())

        def forward(self, x):
            return (self.layers(x)[0] * 0).sum() + x.long().sum() / 2 + (x > 0).sum()

    X = torch.tensor([[[3.0, 4.0]]])

    def compilers():
        # The compiler runs a layer as it is if a change concerns the calls of all layers.
        options = {"backend": "eager", "fullgraph": os.environ["TH_COMPAT_TORCH"] == "2"}
        makers = [torch.fx.symbolic_trace, lambda net: torch.compile(net, **options)]
        if hasattr(torch.jit, "script"):
            makers += [torch.jit.script, lambda net: torch.jit.trace(net, X)]
        return {make(Net().eval())(X).item() for make in makers} == {5.5}

    def overrides():
        seen = []
        class Watched(torch.Tensor):
            @classmethod
            def __torch_function__(cls, function, types, args=(), kwargs=None):
                seen.append(function)
                return super().__torch_function__(function, types, args, kwargs)
        x = X.as_subclass(Watched)
        x.div(2), torch.div(x, 2), x[0]
        known = torch.overrides.get_testing_overrides()
        return seen[0] is torch._C.TensorBase.div and all(each in known for each in seen)

    def no_old_names():
        inspect.getmembers(torch.Tensor)
        return not any([hasattr(X, "gesv"), hasattr(torch, "gesv"), hasattr(torch, "_six")])

    def tensors_are_no_sequences():
        return torch.tensor([X.sum(), X.max()]).tolist() == [7, 4]

    def mapped():
        return torch.vmap(lambda row: row / 2)(torch.tensor([[7]])).tolist() == [[3.5]]

    def loss():
        return nn.MSELoss()
"""
PROGRAM = """
    import abc, json, torch, torch.nn as nn, library
    import torch.nn.utils.spectral_norm as normed

    class Mixed(nn.MSELoss, abc.ABC):
        pass

    def classes():
        todays = library.loss()
        return (isinstance(todays, nn.MSELoss) and type(todays) == nn.MSELoss
                and not isinstance(todays, Mixed) and isinstance(Mixed(), nn.modules.loss._Loss)
                and {type(todays): True}[nn.MSELoss] and callable(normed))

    def extension_patches_leave_the_switches():
        import torch.utils.ffi
        x = torch.ones(2, 1)
        resized = torch.autograd.Variable(x).data.resize_(2)
        return x.dim() == 1 and isinstance(resized.sum(), float) == (torch.__version__ < "1")

    checks = [library.compilers, library.overrides, library.no_old_names, library.mapped,
              library.tensors_are_no_sequences, classes, extension_patches_leave_the_switches]
    print(json.dumps({each.__name__: bool(each()) for each in checks}))
"""
CHECKS = """compilers overrides no_old_names mapped tensors_are_no_sequences classes
extension_patches_leave_the_switches""".split()  # noqa: SIM905


@pytest.fixture(scope="module", params=["0.3", "2"])
def results(request, tmp_path_factory):
    program = Program(tmp_path_factory.mktemp("beside"))
    program.write({"../libraries/library.py": LIBRARY})
    path = str(program.folder.parent / "libraries")
    return json.loads(program.lines(PROGRAM, "--torch", request.param, PYTHONPATH=path)[-1])


@pytest.mark.parametrize("check", CHECKS)
def test_check(results, check):
    assert results[check]


def test_saving_torchscript_gives_the_old_values_or_names_the_line(program):
    source = """
        import torch, torch.nn as nn
        class Half(nn.Module):
            def forward(self, x):
                return x / 2
        x = torch.tensor([7])
        script, trace = torch.jit.script, torch.jit.trace
        for model in (script(nn.ReLU()), trace(Half(), x), script(Half())):
            try:
                model.save("model.pt")
                print(torch.jit.load("model.pt")(x).tolist())
            except RuntimeError as error:
                print("line 4" in str(error), "has no torch.jit" in str(error))
    """
    lines = program.lines(source, "--torch", "1.4")
    assert lines in (["[7]", "[3]", "True False"], ["False True"] * 3)
