"""Instance-style autograd Functions."""

import copy
import gc
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from torch.autograd import Function, gradcheck

from th_compat._bridge.patches import install

install()


def leaf(*values):
    return torch.tensor(values, dtype=torch.float64, requires_grad=True)


class Scale(Function):
    """Keeps its state in every way that old code does."""

    def __init__(self, factor):
        super().__init__()
        self.factor = factor

    def forward(self, x, y):
        self.save_for_backward(x)
        self.y = y
        self.output = self.factor * x * y
        return self.output

    def backward(self, grad):
        (x,) = self.saved_tensors
        self.needed = self.needs_input_grad
        return self.factor * grad * self.y, self.factor * grad * x


def test_an_extension_gets_the_gradient_of_a_sum(probe, recwarn):
    class Square(Function):
        def __init__(self, scale):
            self.scale = scale

        def forward(self, input):
            self.input, output = input, input.new()
            probe.square_forward(input, output, self.scale)
            return output

        def backward(self, grad_output):
            grad_input = grad_output.new()
            probe.square_backward(self.input, grad_output, grad_input, self.scale)
            return grad_input

    x = torch.arange(6.0).view(2, 3).requires_grad_()
    y = Square(3)(x)
    y.sum().backward()
    assert torch.equal(y, 3 * x * x)
    assert torch.equal(x.grad, 6 * x)
    assert "Square" in y.grad_fn.name()
    assert not recwarn


def test_gradcheck():
    assert gradcheck(Scale(2), (leaf(1, 2), leaf(3, 4)), check_batched_grad=False)


def test_one_instance_called_twice():
    scale, x = Scale(1), leaf(2)
    scale(scale(x, x), leaf(5)).backward()
    assert x.grad == 20


@pytest.mark.parametrize("is_saved", [False, True])
def test_a_buffer_that_the_second_call_overwrites(probe, is_saved):
    class Cube(Function):
        def __init__(self, calls):
            self.slope, self.output, self.calls = torch.Tensor(), torch.Tensor(), calls

        def forward(self, x):
            self.calls += 1
            probe.square_forward(x, self.slope, 3)
            if is_saved:
                self.save_for_backward(self.slope)
            probe.square_forward(x, self.output, 1)
            return self.output.mul_(x)

        def backward(self, grad):
            return grad * (self.saved_tensors[0] if is_saved else self.slope)

    calls = torch.zeros(())
    cube = Cube(calls)
    inputs = [torch.tensor([value], requires_grad=True) for value in (1.0, 2.0, 3.0)]
    outputs = [cube(x) for x in inputs]
    sum(outputs).backward()
    assert [y.item() for y in outputs] == [1, 8, 27]
    assert [x.grad.item() for x in inputs] == [3, 12, 27]
    assert calls == 3


def test_a_gradient_buffer_that_the_second_backward_overwrites():
    class Square(Function):
        def __init__(self):
            self.grad_input = torch.zeros(1, dtype=torch.float64)

        def forward(self, x):
            self.x = x
            return x * x

        def backward(self, grad):
            return self.grad_input.copy_(2 * self.x * grad).view(1)

    square, first, second = Square(), leaf(1), leaf(5)
    hidden = [first + 0, second + 0]
    (square(hidden[0]) + square(hidden[1])).backward()
    assert (first.grad, second.grad) == (2, 10)


def test_the_instance_shows_what_its_methods_set():
    scale = Scale(2)
    output = scale(leaf(1), torch.tensor([3.0]))
    assert scale.output == 6
    output.backward()
    assert scale.needed == (True, False)


def test_an_output_on_self_does_not_keep_the_graph_alive():
    gc.disable()
    try:
        scale, x = Scale(2), leaf(1)
        output, alive = scale(x, x + 1), weakref.ref(x)
        del output, x
        assert alive() is None
    finally:
        gc.enable()


def test_methods_see_bare_tensors_and_other_arguments():
    class Sine(Function):
        def forward(self, x, name):
            self.save_for_backward(x, None)
            return torch.from_numpy(x.numpy() * 2), name

        def backward(self, grad, _):
            return torch.from_numpy(self.saved_variables[0].numpy() * grad.numpy()), None, None

    x = leaf(3)
    output, name = Sine()(x, "name")
    output.backward()
    assert (output, name, x.grad) == (6, "name", 3)


def test_an_input_can_be_returned():
    class Reverse(Function):
        def forward(self, x):
            return x

        def backward(self, grad):
            return -grad

    x = leaf(1)
    Reverse()(x).backward()
    assert (x.grad, x.is_leaf) == (-1, True)


def test_marks():
    class Double(Function):
        def forward(self, x):
            sign = x.sign()
            self.mark_dirty(x)
            self.mark_non_differentiable(sign)
            self.mark_shared_storage((x, x))
            return x.mul_(2), sign

        def backward(self, grad, grad_sign):
            return 2 * grad + grad_sign

    x = leaf(3)
    hidden = x + 0
    output, sign = Double()(hidden)
    assert output is hidden
    assert not sign.requires_grad
    hidden.backward()
    assert (hidden, x.grad) == (6, 2)


def test_a_saved_tensor_that_changes_is_noticed():
    x = leaf(1) + 0
    output = Scale(1)(x, leaf(1))
    x += 1
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        output.backward()


def test_a_second_derivative_is_an_error_and_not_zero():
    x = leaf(2)
    (first,) = torch.autograd.grad(Scale(1)(x, x) + x**3, x, create_graph=True)
    assert first == 16
    with pytest.raises(RuntimeError, match=r"Scale .* differentiated twice"):
        torch.autograd.grad(first, x)


def test_a_missing_gradient_names_the_function():
    class Add(Function):
        def forward(self, x, y):
            return x + y

        def backward(self, grad):
            return grad

    with pytest.raises(RuntimeError, match=r"Add.backward returned 1 gradient\(s\) for 2"):
        Add()(leaf(1), leaf(1)).backward()
    with pytest.raises(TypeError, match="by position"):
        Add()(leaf(1), y=leaf(1))


def test_a_subclass_calls_its_parent():
    class Shifted(Scale):
        def forward(self, x, y):
            return super().forward(x, y) + 1

    x = leaf(2)
    assert Scale(1)(x, x) == 4
    output = Shifted(1)(x, x)
    output.backward()
    assert (output, x.grad) == (5, 4)


@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode])
def test_without_a_graph(mode):
    with mode():
        output = Scale(2)(leaf(1), leaf(3))
    assert (output, output.requires_grad) == (6, False)


def test_checkpointing():
    from torch.utils.checkpoint import checkpoint

    x = leaf(3)
    checkpoint(Scale(2), x, x, use_reentrant=False).backward()
    assert x.grad == 12


def test_a_module_that_holds_an_instance_can_be_copied():
    module = torch.nn.Identity()
    module.scale = Scale(3)
    module.scale(leaf(1), leaf(1))
    assert copy.deepcopy(module).scale(leaf(2), leaf(1)) == 6


def test_inside_torch_compile(probe):
    def model(x):
        doubled, grown = x.new(), torch.zeros(1)
        probe.add(x, x, doubled)
        grown.data.resize_(3)
        return Scale(2)(x.sin(), doubled).sum() * len(grown)

    x = torch.ones(2, requires_grad=True)
    compiled = torch.compile(model, backend="aot_eager")
    torch.testing.assert_close(*(torch.autograd.grad(f(x), x) for f in (compiled, model)))


def test_new_style_functions_are_untouched():
    class Triple(Function):
        @staticmethod
        def forward(ctx, x):
            return 3 * x

        @staticmethod
        def backward(ctx, grad):
            strides.append(grad.stride())
            return 3 * grad

    class Undecorated(Function):
        def forward(ctx, x):
            return 3 * x

    strides = []
    Triple.apply(leaf(1, 2)).sum().backward()
    assert strides == [(0,)]
    assert Undecorated.apply(leaf(1)) == 3
    with pytest.raises(RuntimeError, match="Legacy autograd function"):
        Triple()(leaf(1))


def test_a_retained_graph_keeps_its_buffer_through_a_later_call():
    class Square(Function):
        def __init__(self):
            self.input = torch.zeros(2, dtype=torch.float64)

        def forward(self, x):
            self.input.copy_(x)
            return x * x

        def backward(self, grad):
            return 2 * grad * self.input

    square, x = Square(), leaf(1, 2)
    total = square(x).sum()
    total.backward(retain_graph=True)
    square(leaf(5, 5))
    assert torch.autograd.grad(total, x)[0].tolist() == [2, 4]


def test_backward_sees_what_the_program_set_after_the_last_forward():
    scale, x, y = Scale(2), leaf(1), leaf(1)
    first = scale(x, leaf(10))
    scale.factor = 3
    second = scale(y, leaf(100))
    first.backward()
    scale.factor = 5
    second.backward()
    assert (x.grad.item(), y.grad.item()) == (20, 500)


def test_threads_share_one_instance():
    scale = Scale(1)

    def gradient(weight):
        x = leaf(1)
        sum([scale(x, leaf(weight)) for _ in range(100)]).backward()
        return x.grad.item()

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(4) as pool:
            assert list(pool.map(gradient, [1, 2, 3, 4])) == [100, 200, 300, 400]
    finally:
        sys.setswitchinterval(interval)


@pytest.mark.filterwarnings("error")
def test_only_a_new_style_function_warns_when_instantiated():
    class Old(torch.autograd.Function):
        def forward(self, x):
            return x + 1

    class New(torch.autograd.Function):
        @staticmethod
        def forward(context, x):
            return x + 1

    assert Old()(torch.zeros(1)).item() == 1
    with pytest.warns(DeprecationWarning, match="should not be instantiated"):
        New()
