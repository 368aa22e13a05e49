"""Under torch 0.3, a rare spelling gives what the usual one does, whose results are recorded."""

import pytest
from support import recorded_cases
from support.old_program import Program

SHUFFLED = "x = L([1, 2, 3, 4, 5, 6]); {}.seed(0); {}.shuffle(x); sorted(x)"
LAYER = "m = fixed(nn.Linear(1, 1)); x = V(R(1, 1), volatile=True); "
PACKED = "p = pack_padded_sequence(V(R(3, 2, 1)), [3, 1]); data, sizes = p; "
USUAL = {
    "T.norm(R(3)), V.norm(V(R(3)))": "R(3).norm(), V(R(3)).norm()",
    "R(3).std(False), R(3).var(0)": "R(3).std(unbiased=False), R(3).var(dim=0)",
    "torch.dot(tensor1=R(2), tensor2=R(2))": "R(2).dot(R(2))",
    "x = R(2, 2); torch.addmm(beta=2, mat=x, mat1=x, mat2=x)": "x = R(2, 2); 2 * x + x.mm(x)",
    "out = []; out += L([1, 2]); out": "list(L([1, 2]))",
    "s = set(); s.update(L([1, 1])); list(s), list(dict.fromkeys(L([2, 2])))": "[1], [2]",
    "c = Counter(); c.update(L([1, 1])); list(c.items())": "[(1, 2)]",
    "list(itertools.islice(L([1, 2]), 1))": "[L([1, 2])[0]]",
    "list(itertools.chain.from_iterable([L([1])])), random.choice(L([4]))": "[1], 4",
    SHUFFLED.format("random", "random"): "[1, 2, 3, 4, 5, 6]",
    SHUFFLED.format("np.random", "np.random"): "[1, 2, 3, 4, 5, 6]",
    "operator.not_(T()), operator.truth(T()), T().__bool__(), T() or 5": "not T(), False, False, 5",
    "operator.attrgetter('data.shape')(V(T()))": "V(T()).data.shape",
    LAYER + "nn.Linear.forward(m, x), nn.Module.__call__(m, x)": LAYER + "m(x), m(x)",
    "isinstance(R(1), torch.autograd.variable.Variable)": "isinstance(R(1), V)",
    "isinstance(V(R(1)), torch.tensor._TensorBase)": "torch.is_tensor(V(R(1)))",
    "issubclass(nn.Parameter, V)": "isinstance(nn.Parameter(R(1)), V)",
    PACKED + "p.batch_sizes, p[1], tuple(p)": PACKED + "sizes, sizes, (data, sizes)",
    PACKED + "pad_packed_sequence((data, sizes))": PACKED + "pad_packed_sequence(p)",
    "F.margin_ranking_loss(V(N(2, 1)), V(R(2, 1)), V(T([1, -1])), 2)": (
        "F.margin_ranking_loss(V(N(2)), V(R(2)), V(T([1, -1])), 2)"
    ),
    "p = nn.Parameter(R(2)); Scale(2)(p), p": "p = nn.Parameter(R(2)); p * 2, p",
    "nn.BCEWithLogitsLoss().size_average": "nn.BCELoss().size_average",
    "nn.GRU(1, 1, batch_first=1).batch_first": "nn.GRU(1, 1, batch_first=True).batch_first",
    "list(torch.utils.data.sampler.SubsetRandomSampler(L([1])))": "list(L([1]))",
    "list(nn.BatchNorm1d(1)._all_buffers())": "[torch.zeros(1), torch.ones(1)]",
    "nn.ConvTranspose2d(1, 1, 3, 2)._output_padding(V(R(1, 1, 2, 2)), (6, 5))": "1, 0",
}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    cases = [*USUAL, *USUAL.values()]
    program = Program(tmp_path_factory.mktemp("spellings"))
    texts = [recorded_cases.Case("", [], each, {}, {}) for each in cases]
    program.lines(recorded_cases.program("0.3", texts), "--torch", "0.3")
    lines = (program.folder / "results").read_text().splitlines()
    return dict(zip(cases, lines, strict=True))


@pytest.mark.parametrize("rare", USUAL)
def test_spelling(rare, results):
    assert "raises" not in results[rare]
    assert results[rare] == results[USUAL[rare]]
