"""Random programs on th_compat and on torch, side by side."""

import re
from random import Random

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test

import th_compat as th

torch = pytest.importorskip("torch")

from support import twins  # noqa: E402
from support.random_calls import DTYPES, KINDS, Calls, Ref, new_tensor  # noqa: E402

# The refusals that docs/python.md lists as deliberate, where torch accepts the call.
OUR_REFUSALS = re.compile(
    "only supported for Float and Double|Could not set tensor of type|Cannot copy out of meta"
)
# Messages that callers match on, and so must be torch's to the letter.
EXACT_MESSAGES = re.compile(
    r"Dimension |required rank|Unsupported memory|The size of|unsupported operation|shape '|"
    r"view size|start \(|unequal size|Tensor: invalid|setStorage|Attempted to set|maximum size"
)


def references(value):
    if isinstance(value, (list, tuple)):
        return [ref for item in value for ref in references(item)]
    return [value.index] if isinstance(value, Ref) else []


def is_deliberately_different(call, tensors):
    """Say whether docs/python.md lists the call among the differences."""
    path, args, kwargs = call
    used = [tensors[i] for i in references([args, kwargs.get("out")])]
    if "out" in kwargs and len({tensor.untyped_storage() for tensor in used}) < len(used):
        return True
    takes_strides = path == "empty_strided" or ("set" in path and len(args) == 5)
    return takes_strides and min(args[-1], default=0) < 0


class SideBySide(RuleBasedStateMachine):
    device = "cpu"
    compared = 0

    @initialize(random=st.randoms(use_true_random=True), dtype=st.sampled_from(DTYPES))
    def start(self, random, dtype):
        shape = [random.choice([2, 1, 3, 2, 4, 1, 0]) for _ in range(random.randint(0, 5))]
        self.tensors = [new_tensor(random, th, shape, dtype, self.device)]

    @rule(kind=st.sampled_from(KINDS), random=st.randoms(use_true_random=True))
    def call(self, kind, random):
        small = [t for t in self.tensors if max(t.numel(), t.untyped_storage().nbytes()) < 2000]
        tensors = small[-4:] or [th.zeros(2, 3, device=self.device)]
        call = getattr(Calls(random, tensors, th), kind)()
        before = twins.layouts(th, tensors), [twins.storage_bytes(t) for t in tensors]
        theirs = twins.run(torch, twins.torch_twins(tensors), call)
        comparable = not is_deliberately_different(call, tensors)
        ours = twins.run(th, tensors, call)
        if ours.error:
            after = twins.layouts(th, tensors), [twins.storage_bytes(t) for t in tensors]
            assert after == before, f"{call} was refused, yet changed something"
        assert not any(map(twins.is_corrupt, ours.tensors)), call
        if comparable and (theirs.error or not any(map(twins.is_corrupt, theirs.tensors))):
            used = [tensors[i] for i in references([call[1], call[2].get("out")])]
            self.compare(call, ours, theirs, any(tensor.is_meta for tensor in used))
        self.tensors = ours.tensors
        twins.settle(self.tensors)

    def compare(self, call, ours, theirs, on_meta):
        if on_meta and (ours.error or theirs.error):
            return  # torch's meta kernels skip checks: test_meta_refuses_what_the_cpu_refuses
        if ours.error and not theirs.error:
            assert OUR_REFUSALS.search(str(ours.error)), (call, ours.error)
        elif theirs.error:
            assert ours.error, (call, theirs.error)
            assert twins.builtin_class(ours.error) is twins.builtin_class(theirs.error), call
            if EXACT_MESSAGES.match(str(theirs.error)) and "out" not in call[2]:
                assert str(ours.error) == str(theirs.error).split("\n")[0], call
        else:
            assert ours.result == theirs.result, call
            assert twins.layouts(th, ours.tensors) == twins.layouts(torch, theirs.tensors), call
            self.compare_data(call, ours, theirs)
        type(self).compared += 1

    def compare_data(self, call, ours, theirs):
        path, _, kwargs = call
        if path == "narrow_copy" and "out" in kwargs:
            return  # torch's ignores the output's strides, and does not warn
        assert ours.warned == theirs.warned or path.startswith("ops."), call
        leaves_unset = re.search("empty|resize|set", path) or "out" in kwargs
        pairs = list(zip(ours.tensors, theirs.tensors, strict=True))
        if leaves_unset:
            pairs = [pairs[i] for i in references(kwargs.get("out")) if path.endswith("_copy")]
        for mine, other in pairs:
            if not mine.is_meta and not twins.overlaps_itself(mine):
                assert repr(mine.tolist()) == repr(other.tolist()), call


@pytest.mark.parametrize("device", ["cpu", "meta"])
def test_random_programs_give_the_answers_of_torch(device):
    machine = type("Machine", (SideBySide,), {"device": device})
    options = settings(
        max_examples=50,
        stateful_step_count=25,
        derandomize=True,
        deadline=None,
        database=None,
        phases=[Phase.generate],  # seeds do not shrink; a failure shows its call
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(machine, settings=options)
    assert machine.compared > 400


def test_meta_refuses_what_the_cpu_refuses():
    refusals = 0
    for seed in range(1500):
        outcomes = []
        for device in ("cpu", "meta"):
            random = Random(seed)
            shape = [random.choice([2, 1, 3, 0]) for _ in range(random.randint(0, 4))]
            tensors = [new_tensor(random, th, shape, "float32", device)]
            call = getattr(Calls(random, tensors, th, devices=[device]), random.choice(KINDS))()
            outcomes.append(twins.run(th, tensors, call).error is not None)
        if call[0] not in ("as_strided_copy", "set_", "ops.aten.set"):  # see docs/python.md
            assert outcomes[0] == outcomes[1], (seed, call)
        refusals += outcomes[1]
    assert refusals > 200
