"""`load_lua` gives legacy layers, whose results are those that Torch7 recorded."""

from pathlib import Path

import pytest
import torch
from support.t7_files import array, encode, instance, table

from th_compat._nn.fields import gradient_name
from th_compat._nn.layers.tables import FlattenTable
from th_compat._old.torch_then.legacy import nn
from th_compat._old.torch_then.lua_files import T7ReaderException, TorchObject, load_lua

FILE = Path(__file__).parents[1] / "t7/data/layers.t7"
CASES = load_lua(FILE, unknown_classes=True)
UNREAD = {"nInputDims", "numInputDims", "ndim"}
# torch.legacy differed from Torch7 in these. program.txt has what it gave.
DIFFERENT = ("View", "Reshape", "SpatialCrossMapLRN", "SpatialDilatedConvolution", "Dropout_2")
DIFFERENT += ("Index", "LookupTable", "SpatialBatchNormalization_3", "graph")


def is_the_same_as_in_torch7(name):
    layers = [CASES[name].net]
    for layer in layers:
        if isinstance(layer, TorchObject) or UNREAD & vars(layer).keys():
            return False
        layers += getattr(layer, "modules", [])
    return not name.startswith(DIFFERENT)


def agree(got, expected):
    torch.testing.assert_close(FlattenTable(got), FlattenTable(expected), atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("name", sorted(filter(is_the_same_as_in_torch7, CASES)))
def test_a_loaded_layer_runs_forward_and_backward(name):
    case = CASES[name]
    given = nn.utils.recursiveCopy(None, case.input)[0]  # the cases share it
    agree(case.net.forward(given), case.output)
    if case.gradOutput is not None:
        for layer in case.net.listModules():  # the recording left these out
            for field in layer._learned():
                setattr(layer, gradient_name(field), torch.zeros_like(getattr(layer, field)))
        agree(case.net.backward(given, case.gradOutput), case.gradInput)
        agree((case.net.parameters() or [[], []])[1], case.gradParameters)


def test_its_own_arguments(tmp_path):
    path = tmp_path / "a.t7"
    path.write_bytes(encode(table(("list", array(4)), ("odd", instance("my.Odd", {"n": 2})))))
    with pytest.raises(T7ReaderException, match=r"my\.Odd.*unknown_classes=True"):
        load_lua(path)
    loaded = load_lua(path, unknown_classes=True)
    assert (loaded.list, loaded.missing, loaded.odd.torch_typename()) == ([4], None, "my.Odd")
    assert (loaded.odd.n, loaded.odd["n"], loaded.odd._obj.n, loaded.odd.bias) == (2, 2, 2, None)
    loaded = load_lua(path, unknown_classes=True, list_heuristic=False, int_heuristic=False)
    assert repr(loaded.list) == "{1: 4.0}"


def test_shared_weights_stay_shared_through_flattening_and_a_change_of_type():
    first = nn.Linear(2, 3)
    first.weight = torch.arange(10.0)[2:8].view(3, 2)  # a storage with unused elements
    second = nn.Linear(2, 3, False)
    second.weight, second.gradWeight = first.weight.view(3, 2), first.gradWeight.view(3, 2)
    net = nn.ConcatTable().add(first).add(second).double()
    weights, slopes = net.flattenParameters()
    assert (len(weights), len(slopes), weights[:6].tolist()) == (9, 9, [2, 3, 4, 5, 6, 7])
    weights.fill_(1)
    assert [each.tolist() for each in net.forward(torch.ones(2).double())] == [[3] * 3, [2] * 3]
