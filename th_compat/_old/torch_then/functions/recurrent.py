"""torch.nn._functions.rnn: cells, and the loops that run a cell over a sequence.

From 0.4 on, each loop's `forward` also takes the `batch_sizes` of a packed sequence.
"""

from __future__ import annotations

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from th_compat._nn.module import Value
from th_compat._old.torch_then.kinds import call_hook
from th_compat._old.torch_then.thnn.fields import Function

__all__ = [
    "RNN", "AutogradRNN", "CudnnRNN", "GRUCell", "LSTMCell", "RNNReLUCell", "RNNTanhCell",
    "Recurrent", "StackedRNN", "VariableRecurrent", "VariableRecurrentReverse",
    "variable_recurrent_factory",
]  # fmt: skip

Bias = Tensor | None
Pair = tuple[Tensor, Tensor]


def _biased(gates: Tensor, bias: Bias) -> Tensor:
    return gates if bias is None else gates + bias


def lstm_gates(
    from_input: Tensor, from_hidden: Tensor, cell: Tensor, b_ih: Bias = None, b_hh: Bias = None
) -> Pair:
    let_in, keep, fresh, let_out = (_biased(from_input, b_ih) + _biased(from_hidden, b_hh)).chunk(
        4, 1
    )
    cell = keep.sigmoid() * cell + let_in.sigmoid() * fresh.tanh()
    return let_out.sigmoid() * cell.tanh(), cell


def gru_gates(
    from_input: Tensor, from_hidden: Tensor, hidden: Tensor, b_ih: Bias = None, b_hh: Bias = None
) -> Tensor:
    ours, theirs = _biased(from_input, b_ih).chunk(3, 1), _biased(from_hidden, b_hh).chunk(3, 1)
    reset, keep = ((ours[gate] + theirs[gate]).sigmoid() for gate in (0, 1))
    return torch.lerp((ours[2] + reset * theirs[2]).tanh(), hidden, keep)


def RNNReLUCell(
    input: Tensor, hidden: Tensor, w_ih: Tensor, w_hh: Tensor, b_ih: Bias = None, b_hh: Bias = None
) -> Tensor:
    return torch.rnn_relu_cell(input, hidden, w_ih, w_hh, b_ih, b_hh)


def RNNTanhCell(
    input: Tensor, hidden: Tensor, w_ih: Tensor, w_hh: Tensor, b_ih: Bias = None, b_hh: Bias = None
) -> Tensor:
    return torch.rnn_tanh_cell(input, hidden, w_ih, w_hh, b_ih, b_hh)


def LSTMCell(
    input: Tensor, hidden: Pair, w_ih: Tensor, w_hh: Tensor, b_ih: Bias = None, b_hh: Bias = None
) -> Pair:
    return lstm_gates(F.linear(input, w_ih, b_ih), F.linear(hidden[0], w_hh, b_hh), hidden[1])


def GRUCell(
    input: Tensor, hidden: Tensor, w_ih: Tensor, w_hh: Tensor, b_ih: Bias = None, b_hh: Bias = None
) -> Tensor:
    return gru_gates(F.linear(input, w_ih, b_ih), F.linear(hidden, w_hh, b_hh), hidden)


def _over(function: Function, *states: Value) -> Value:
    """Apply a function to hidden states, or to each part of those of an LSTM."""
    return function(*states) if isinstance(states[0], Tensor) else tuple(map(function, *states))


def _scan(
    cell: Function, steps: Sequence[Tensor], hidden: Value, weight: Value, reverse: bool
) -> tuple[Value, list[Tensor]]:
    """Run a cell over steps. The rows that a step lacks keep their state."""
    outputs: list[Value] = []
    batch = len(steps[0])
    for step in reversed(steps) if reverse else steps:
        rows = len(step)
        if rows == batch:
            hidden = state = call_hook(cell, step, hidden, *weight)
        else:
            state = call_hook(
                cell, step, _over(lambda each, rows=rows: each[:rows], hidden), *weight
            )
            hidden = _over(lambda new, old: torch.cat([new, old[len(new) :]]), state, hidden)
        outputs.append(state[0] if isinstance(state, tuple) else state)
    return hidden, outputs[::-1] if reverse else outputs


def Recurrent(inner: Function, reverse: bool = False) -> Function:
    def forward(input: Tensor, hidden: Value, weight: Value, batch_sizes: Value = None) -> Value:
        hidden, outputs = _scan(inner, input.unbind(), hidden, weight, reverse)
        return hidden, torch.stack(outputs)

    return forward


def VariableRecurrent(*sizes_and_cell: Value, reverse: bool = False) -> Function:
    """Before 0.4, the `batch_sizes` came before the cell."""
    *early, cell = sizes_and_cell

    def forward(input: Tensor, hidden: Value, weight: Value, *late: Value) -> Value:
        steps = torch.split(input, [int(size) for size in (early or late)[0]])
        hidden, outputs = _scan(cell, steps, hidden, weight, reverse)
        return hidden, torch.cat(outputs)

    return forward


def VariableRecurrentReverse(*sizes_and_cell: Value) -> Function:
    return VariableRecurrent(*sizes_and_cell, reverse=True)


def variable_recurrent_factory(sizes_or_cell: Value, reverse: bool = False) -> Function:
    if callable(sizes_or_cell):
        return VariableRecurrent(sizes_or_cell, reverse=reverse)
    return lambda inner, reverse=False: VariableRecurrent(sizes_or_cell, inner, reverse=reverse)


def StackedRNN(
    inners: Sequence[Function],
    num_layers: int,
    lstm: bool = False,
    dropout: float = 0,
    train: bool = True,
) -> Function:
    def forward(input: Tensor, hidden: Value, weight: Value, *batch_sizes: Value) -> Value:
        if len(weight) != num_layers * len(inners):
            raise ValueError(
                f"{num_layers * len(inners)} sets of weights are needed, not {len(weight)}"
            )
        finals: list[Value] = []
        for layer in range(num_layers):
            input = F.dropout(input, dropout, train) if layer and dropout else input
            outputs = []
            for inner in inners:
                at = len(finals)
                first = tuple(each[at] for each in hidden) if lstm else hidden[at]
                result: Value = call_hook(inner, input, first, weight[at], *batch_sizes)
                final, output = result
                finals.append(final)
                outputs.append(output)
            input = torch.cat(outputs, -1)
        return _over(lambda *each: torch.stack(each), *finals), input

    return forward


def AutogradRNN(
    mode: str,
    input_size: int,
    hidden_size: int,
    num_layers: int = 1,
    batch_first: bool = False,
    dropout: float = 0,
    train: bool = True,
    bidirectional: bool = False,
    batch_sizes: Value = None,
    dropout_state: object = None,
    flat_weight: object = None,
    variable_length: bool = False,
) -> Function:
    cell = {"RNN_RELU": RNNReLUCell, "RNN_TANH": RNNTanhCell, "LSTM": LSTMCell, "GRU": GRUCell}[
        mode
    ]
    if isinstance(batch_sizes, bool):  # in 0.4, `variable_length` stood in its place
        batch_sizes, variable_length = None, batch_sizes
    is_packed = variable_length or batch_sizes is not None
    loop: Function = VariableRecurrent if is_packed else Recurrent
    inners = [loop(cell, reverse=each) for each in (False, True)[: 1 + bidirectional]]
    stack = StackedRNN(inners, num_layers, mode == "LSTM", dropout, train)
    swaps = batch_first and not is_packed

    def forward(input: Tensor, weight: Value, hidden: Value, sizes: Value = batch_sizes) -> Value:
        hidden, output = stack(input.transpose(0, 1) if swaps else input, hidden, weight, sizes)
        return output.transpose(0, 1) if swaps else output, hidden

    return forward


RNN = CudnnRNN = AutogradRNN
