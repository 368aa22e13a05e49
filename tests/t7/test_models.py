"""Models as modules. data/layers.lua recorded the cases in Torch7."""

import copy
import runpy
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from support.t7_files import array, encode, instance, storage, table, tensor

import th_compat
from th_compat._nn.layers import LAYERS
from th_compat._nn.source import write_model
from th_compat.cli import main

CASES = th_compat.load_t7(Path(__file__).parent / "data/layers.t7")


def tensors(value):
    if isinstance(value, list):
        return [tensors(each) for each in value]
    return torch.from_dlpack(value).clone()


def flat(value):
    return [t for each in value for t in flat(each)] if isinstance(value, list) else [value]


def agree(got, expected):
    torch.testing.assert_close(got, expected, atol=1e-4, rtol=1e-4)


def convert(name):
    return th_compat.load_t7_model(CASES[name]["net"])


def saved(class_name, **fields):
    made = th_compat.T7Object(class_name)
    made.update(fields)
    return made


def sequence(*layers):
    return saved("nn.Sequential", modules=list(layers))


@pytest.mark.parametrize("name", sorted(CASES))
def test_outputs_and_gradients_are_those_of_torch7(name):
    case, model = CASES[name], convert(name)
    given = tensors(case["input"])
    leaves = [each.requires_grad_() for each in flat(given) if "gradInput" in case]
    output = model(given)
    agree(output, tensors(case["output"]))
    if leaves:
        expected = flat(tensors([case["gradInput"], case["gradParameters"]]))
        sources = [*leaves, *model.parameters()]
        total = sum(map(torch.sum, map(torch.mul, flat(output), flat(tensors(case["gradOutput"])))))
        total = total + 0 * leaves[0].sum()
        agree(torch.autograd.grad(total, sources, materialize_grads=True), expected)


@pytest.mark.parametrize("name", sorted(CASES))
def test_the_generated_file_gives_the_same_model(name, tmp_path):
    model = convert(name)
    write_model(model, tmp_path / "net.py", tmp_path / "net.pth")
    assert "th_compat" not in (tmp_path / "net.py").read_text()
    rebuilt = runpy.run_path(str(tmp_path / "net.py"))["load"]()
    agree(rebuilt(tensors(CASES[name]["input"])), tensors(CASES[name]["output"]))
    assert repr(rebuilt) == repr(model)
    assert len(list(rebuilt.parameters())) == len(list(model.parameters()))


def test_the_recording_leaves_out_only_layers_that_are_tested_below():
    used = {getattr(each, "function", None) for name in CASES for each in convert(name).modules()}
    assert {name for name, function in LAYERS.items() if function not in used} == {
        *("InstanceNormalization", "InstanceSoftMax", "Inception", "ShaveImage"),
        *("SpatialCircularPadding", "SpatialFractionalMaxPooling", "TotalVariation"),
    }


def test_layers_of_other_packages():
    def run(class_name, given, **fields):
        return th_compat.load_t7_model(saved(class_name, **fields))(given)

    image = torch.arange(18.0).reshape(1, 2, 3, 3)
    assert run("nn.ShaveImage", image, size=1).flatten().tolist() == [4, 13]
    wrapped = run("nn.SpatialCircularPadding", image, pad_l=1, pad_r=0, pad_t=0, pad_b=0)
    assert wrapped[0, 0, 0].tolist() == [2, 0, 1, 2]
    agree(run("nn.InstanceNormalization", image, eps=0)[0, 1, 0, 0].item(), -4 / (60 / 9) ** 0.5)
    agree(run("cudnn.SoftMax", image).sum().item(), 1.0)
    agree(run("cudnn.SpatialSoftMax", image).sum().item(), 9.0)
    assert run("cudnn.ClippedReLU", image - 1, ceiling=5).aminmax() == (0, 5)
    assert run("nn.Inception", image[0], modules=[saved("nn.Sum", dimension=2)]).shape == (3, 3)
    sizes = {"poolSizeW": 2, "poolSizeH": 2, "outW": 1, "outH": 1}
    assert run("nn.SpatialFractionalMaxPooling", image, **sizes).flatten().tolist() == [8, 17]
    weight = th_compat.ones(2, 1, 1, 1)
    agree(run("cudnn.SpatialConvolution", image, weight=weight, kW=1, kH=1, groups=2), image)
    corner = torch.tensor([[[[3.0, 1], [0, 0]]]], requires_grad=True)
    run("nn.TotalVariation", corner, strength=2).sum().backward()
    assert corner.grad.flatten().tolist() == [11, -3, -5, 1]


def test_a_model_trains_and_changes_type_and_device():
    model, given = convert("graph").double(), [t.double() for t in tensors(CASES["graph"]["input"])]
    optimizer, losses = torch.optim.SGD(model.parameters(), 0.05), []
    for _ in range(20):
        optimizer.zero_grad()
        losses.append(model(given)[1].square().sum())
        losses[-1].backward()
        optimizer.step()
    assert losses[-1] < losses[0] / 10
    assert copy.deepcopy(model).to("meta")([t.to("meta") for t in given])[0].is_meta


@pytest.mark.parametrize("name", [name for name in CASES if name.startswith("overwritten")])
def test_only_writes_that_show_stay_in_place_and_the_model_still_trains(name):
    model = convert(name)
    model(tensors(CASES[name]["input"])).sum().backward()
    in_place = sum(getattr(each, "inplace", False) for each in model.modules())
    assert in_place == (name != "overwritten_unseen")


def test_shared_weights_are_one_parameter_and_the_loaded_data_is_left_alone():
    model = convert("shared")
    assert model[0].weight is model[2].weight
    model[0].weight.data.zero_()
    assert convert("shared")[0].weight.any()


def test_a_model_is_in_the_mode_it_was_saved_in(tmp_path):
    assert not any(each.training for each in convert("running_std").modules())
    on, off = (saved("nn.Dropout", p=0.5, v2=True, train=train) for train in (True, False))
    model = th_compat.load_t7_model(sequence(on, off))
    write_model(model, tmp_path / "net.py", tmp_path / "net.pth")
    for each in (model, runpy.run_path(str(tmp_path / "net.py"))["load"]()):
        assert set(each(torch.ones(200)).tolist()) == {0, 2}
        assert set(each.eval()(torch.ones(200)).tolist()) == {1}


def test_every_unknown_layer_is_named_with_its_place():
    model = sequence(saved("nn.Tanh"), sequence(saved("nn.Odd", gain=2)), saved("my.Tanh"))
    with pytest.raises(
        ValueError, match=r"'nn.Odd' at model.1.0, .*gain.*\n.*'my.Tanh' at model.2"
    ):
        th_compat.load_t7_model(model)
    with pytest.raises(ValueError, match="a Lua function replaces its forward"):
        th_compat.load_t7_model(saved("nn.Tanh", updateOutput=saved("function")))


def test_a_supplied_layer_gets_its_fields():
    def Odd(input, weight, gain, shift=0):
        return input * weight * gain + shift

    odd = saved("nn.Odd", gain=2, weight=th_compat.tensor([3.0]))
    model = th_compat.load_t7_model(sequence(odd), layers={"nn.Odd": Odd})
    assert model(torch.ones(1)).item() == 6
    assert [name for name, _ in model.named_parameters()] == ["0.weight"]


def test_damaged_models_are_refused():
    circle, doubled = sequence(), saved("nn.Tanh")
    circle["modules"].append(circle)
    for _ in range(40):
        doubled = sequence(doubled, doubled)
    huge = th_compat.ones(1).expand(1 << 20, 1 << 20)
    for model, cause in [
        (circle, "holds itself"),
        (doubled, "more than 100000 layers"),
        (sequence(3), "model.0 is not a layer"),
        (saved("nn.Linear"), "'nn.Linear' at model has a missing or wrong field: 'weight'"),
        (saved("nn.Linear", weight=huge), "repeats its elements"),
        (saved("nn.Power", pow="__import__('os')"), "pow is a str"),
        (saved("nn.gModule"), "innode"),
    ]:
        with pytest.raises(ValueError, match=cause):
            th_compat.load_t7_model(model)


LABEL = "\"'); raise SystemExit(3)  # \n\\"


@pytest.fixture
def checkpoint(tmp_path, monkeypatch):
    weight = tensor("Cuda", [1, 2], [2, 1], 0, storage("Cuda", [2, 3]))
    layers = array(instance("nn.Linear", {"weight": weight}), instance("my.Tag", {"label": LABEL}))
    nets = table(
        ("a", instance("nn.Sequential", {"modules": layers})), ("b", instance("nn.Abs", {}))
    )
    (tmp_path / "in.t7").write_bytes(encode(table(("nets", nets), ("epoch", 3))))
    (tmp_path / "mine.py").write_text("def Tag(input, label):\n    return input.item(), label\n")
    monkeypatch.chdir(tmp_path)


def test_the_command_writes_a_file_that_needs_no_th_compat_and_text_stays_text(checkpoint):
    assert main(["convert", "in.t7", "net.py", "--key", "nets.a", "--layers", "mine.py"]) == 0
    code = "import sys; sys.modules['th_compat'] = None; import net, torch; "
    code += "print(net.load()(torch.ones(2)))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == f"{5.0, LABEL}\n"


def test_the_command_says_why_it_writes_nothing(checkpoint, capsys):
    for arguments, cause in [
        ("in.t7 net.py", "models at ['nets.a', 'nets.b']"),
        ("in.t7 net.py --key nets.a", "'my.Tag' at model.1"),
        ("in.t7 mine.py --key nets.b", "--force"),
        ("in.t7 net --key nets.b", "must be a .py file"),
        ("none.t7 net.py", "No such file"),
    ]:
        assert main(["convert", *arguments.split()]) == 1
        assert cause in capsys.readouterr().err
    assert sorted(path.name for path in Path().iterdir()) == ["in.t7", "mine.py"]
