"""CUDA tensors, and what went with them."""

from __future__ import annotations

import functools
import sys
from types import ModuleType

from th_compat._old.conditions import Answer, Call, Condition, Kind, argument, holds, omits
from th_compat._old.releases import any_release, until
from th_compat._old.rule import Function, Rule, each, layers
from th_compat._old.today import Tensor, Today, nn, torch

rule = Rule(__name__)
precision = rule.change(
    until("1.6"), "Convolutions and recurrent layers kept every bit of a float.", silent=True
)
arrays = rule.change(
    any_release("torch 1.0"), "NumPy took a CUDA tensor, and copied it."
).by_result()
indices = rule.change(any_release("torch 1.13"), "An index could be on any device.")
lengths = rule.change(any_release("torch 1.7"), "The lengths to pack could be on a GPU.")
current = rule.change(any_release("torch 0.4.1"), "The device -1 was the current one.")
evaluation = rule.change(until("0.3"), "A recurrent layer had a backward in evaluation mode too.")
samplers = rule.change(
    any_release("torch 1.9"), "Samplers worked with CUDA as the default tensor type."
).by_result()
batches = rule.change(
    until("1.0"), "Batches were on the CPU, whatever the default tensor type.", silent=True
).by_result()
permutations = rule.change(
    until("0.3"), "`randperm` was on the CPU, whatever the default tensor type.", silent=True
).by_result()
names = rule.change(any_release("torch 1.7"), "`torch.cuda.comm` and a storage's `new` existed.")

names.alias("torch.cuda", "torch.nn.parallel", "comm")
names.alias("torch.TypedStorage", __name__, "new=new_storage")


def new_storage(storage: torch.TypedStorage, *arguments: object) -> torch.TypedStorage:
    return torch.TypedStorage(*arguments, dtype=storage.dtype, device=storage.device)  # type: ignore[no-untyped-call]


@precision.prepares("torch")
def without_tf32(module: ModuleType) -> None:
    module.backends.cudnn.allow_tf32 = False


@arrays.prepares("torch")
def let_numpy_copy(module: ModuleType) -> None:
    """For the whole process, since it is NumPy that asks. Today that is only an error."""
    today = module.Tensor.__array__

    @functools.wraps(today)
    def copied(tensor: Tensor, *rest: object, **keywords: object) -> object:
        if tensor.is_cuda:
            arrays.note()
        return today(tensor.cpu() if tensor.is_cuda else tensor, *rest, **keywords)

    module.Tensor.__array__ = copied


# ---- Arguments on another device ----


def _is_elsewhere(tensor: Tensor, key: object, *value: object) -> bool:
    if isinstance(key, tuple):
        return any(_is_elsewhere(tensor, part) for part in key)
    return isinstance(key, torch.Tensor) and key.is_cuda and key.device != tensor.device


def _may_be_elsewhere(call: Call) -> Answer:
    return (
        any(kind & Kind.TENSOR for kind in (*call.arguments[1:2], *call.in_tuples))
        and _is_elsewhere
    )


@indices.wraps(each("torch.Tensor", "__getitem__ __setitem__"), when=Condition(_may_be_elsewhere))
def moving_the_index(today: Function, tensor: Tensor, key: object, *value: object) -> object:
    def moved(part: object) -> object:
        return part.to(tensor.device) if isinstance(part, torch.Tensor) and part.is_cuda else part

    return today(tensor, tuple(map(moved, key)) if isinstance(key, tuple) else moved(key), *value)


@lengths.wraps(
    "torch.nn.utils.rnn.pack_padded_sequence",
    when=argument(1, Kind.TENSOR, "lengths")
    & holds(lambda input, lengths, *_, **__: lengths.is_cuda),
)
def with_lengths_on_the_cpu(
    today: Function, input: Tensor, lengths: Tensor, *rest: object, **keywords: object
) -> object:
    return today(input, lengths.cpu(), *rest, **keywords)


@current.wraps(
    each("torch", "Tensor.cuda nn.Module.cuda"),
    when=argument(1, Kind.INT, "device") & holds(lambda _, device, *rest, **named: device == -1),
)
def on_the_current_device(
    today: Function, owner: object, device: int, *rest: object, **keywords: object
) -> object:
    return today(owner, None, *rest, **keywords)


# ---- cuDNN ----


def _will_refuse_backward(layer: nn.RNNBase, *inputs: object, **keywords: object) -> bool:
    return not layer.training and torch.is_grad_enabled() and layer.all_weights[0][0].is_cuda


@evaluation.extends(layers("RNN.forward LSTM.forward GRU.forward"), holds(_will_refuse_backward))
def as_in_training(today: Function, layer: nn.RNNBase, *inputs: object, **named: object) -> object:
    """Only cuDNN's call for training keeps what a backward needs."""
    training = object.__new__(type(layer))
    vars(training).update(vars(layer), training=True, dropout=0.0)
    return today(training, *inputs, **named)


# ---- CUDA as the default tensor type ----


def _is_the_default() -> bool:
    return torch._C._get_default_device() == "cuda"


def _where_its_generator_is(today: Function) -> Function:
    @functools.wraps(today)
    def draw(*arguments: object, **keywords: object) -> object:
        generator = keywords.get("generator")
        if isinstance(generator, torch.Generator):
            keywords.setdefault("device", generator.device)
        return today(*arguments, **keywords)

    return draw


@functools.cache
def _mend_samplers() -> None:
    """They draw with a generator on the CPU, and today that is only an error."""
    for module in ("torch", "torch.utils.data.dataset"):
        members = vars(sys.modules[module])
        for name in members.keys() & {"randperm", "randint"}:
            members[name] = _where_its_generator_is(members[name])


@functools.cache
def _mend_collation() -> None:
    members = vars(sys.modules["torch.utils.data._utils.collate"])
    today = members["collate"]

    def collate(*arguments: object, **keywords: object) -> object:
        with torch.device("cpu"):
            return today(*arguments, **keywords)

    members["collate"] = collate


@samplers.wraps("torch.set_default_tensor_type")
def with_samplers(today: Function, kind: object) -> None:
    today(kind)
    if _is_the_default():
        samplers.note()
        _mend_samplers()


@batches.wraps("torch.set_default_tensor_type")
def with_batches(today: Function, kind: object) -> None:
    today(kind)
    if _is_the_default():
        batches.note()
        _mend_collation()


@permutations.wraps("torch.randperm", when=omits("out") & holds(lambda *_, **__: _is_the_default()))
def on_the_cpu(today: Today, *arguments: object, **keywords: object) -> Tensor:
    permutations.note()
    return today(*arguments, **{"device": "cpu", **keywords})
