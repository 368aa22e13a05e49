"""The removed solvers and Fourier transforms, each on top of torch.linalg or torch.fft."""

from __future__ import annotations

from types import ModuleType
from typing import Any, NamedTuple

import torch
from torch import Tensor, linalg


class Solution(NamedTuple):
    solution: Tensor
    LU: Tensor


class LeastSquares(NamedTuple):
    solution: Tensor
    QR: Tensor


class Eigen(NamedTuple):
    eigenvalues: Tensor
    eigenvectors: Tensor


def _by_columns(matrix: Tensor) -> Tensor:
    return matrix.mT.contiguous().mT


def solve(input: Tensor, A: Tensor) -> Solution:
    factors, pivots = linalg.lu_factor(A)
    return Solution(linalg.lu_solve(factors, pivots, _as_columns(input)), factors)


def lstsq(input: Tensor, A: Tensor) -> LeastSquares:
    """Below the solution came rows whose squares add up to the residual."""
    right, (rows, columns) = _as_columns(input), A.shape
    if rows < columns:
        return LeastSquares(_by_columns(linalg.pinv(A) @ right), torch.geqrf(A.t())[0].t())
    factors, scales = torch.geqrf(A.detach())
    rotated = torch.ormqr(factors, scales, right.detach(), transpose=True)
    solution = linalg.solve_triangular(factors[:columns], rotated[:columns], upper=True)
    return LeastSquares(_by_columns(torch.cat([solution, rotated[columns:]])), factors)


gesv, gels = solve, lstsq


def qr(input: Tensor, some: bool = True) -> Any:
    return linalg.qr(input, "reduced" if some else "complete")


def matrix_rank(input: Tensor, tol: float | None = None, symmetric: bool = False) -> Any:
    return linalg.matrix_rank(input, atol=tol, hermitian=symmetric)


def cholesky(input: Tensor, upper: bool = False) -> Any:
    return potrf(input, upper)


def pstrf(a: Tensor, upper: bool = True, tol: float = -1) -> tuple[Tensor, Tensor]:
    """Cholesky's factor of a semidefinite matrix, with the largest pivot first at each step."""
    rest, order = a.clone(), torch.arange(len(a), dtype=torch.int32, device=a.device)
    least = tol if tol >= 0 else len(a) * torch.finfo(a.dtype).eps * float(a.diagonal().max())
    for step in range(len(a)):
        pair = [step, step + int(rest.diagonal()[step:].argmax())]
        rest[pair], order[pair] = rest[pair[::-1]], order[pair[::-1]]
        rest[:, pair] = rest[:, pair[::-1]]
        if rest[step, step] <= least:
            raise RuntimeError(f"pstrf: the matrix has rank {step}, or is not semidefinite")
        row = rest[step, step:] = rest[step, step:] / rest[step, step].sqrt()
        rest[step + 1 :, step + 1 :] -= torch.outer(row[1:], row[1:])
    return _by_columns(rest.triu() if upper else rest.triu().t()), order


def potrf(a: Tensor, upper: bool = True) -> Any:
    return linalg.cholesky(a.mT).mT if upper else linalg.cholesky(a)


def potrs(b: Tensor, u: Tensor, upper: bool = True) -> Tensor:
    return torch.cholesky_solve(_as_columns(b), u, upper)


def potri(u: Tensor, upper: bool = True) -> Tensor:
    return torch.cholesky_inverse(u, upper)


def trtrs(
    b: Tensor, A: Tensor, upper: bool = True, transpose: bool = False, unitriangular: bool = False
) -> tuple[Tensor, Tensor]:
    solution = linalg.solve_triangular(
        A.mT if transpose else A,
        _as_columns(b),
        upper=upper != transpose,
        unitriangular=unitriangular,
    )
    return solution, A.clone()


def btrifact(A: Tensor, info: Tensor | None = None, pivot: bool = True) -> tuple[Tensor, Tensor]:
    factors, pivots, status = linalg.lu_factor_ex(A, pivot=pivot, check_errors=info is None)
    if info is not None:
        info.resize_(status.shape).copy_(status)
    return factors, pivots


def btrifact_with_info(A: Tensor, pivot: bool = True) -> Any:
    return tuple(linalg.lu_factor_ex(A, pivot=pivot))


def btrisolve(b: Tensor, LU_data: Tensor, LU_pivots: Tensor) -> Any:
    if b.dim() < LU_data.dim():
        return linalg.lu_solve(LU_data, LU_pivots, b.unsqueeze(-1)).squeeze(-1)
    return linalg.lu_solve(LU_data, LU_pivots, b)


def btriunpack(LU_data: Tensor, LU_pivots: Tensor, *arguments: Any, **keywords: Any) -> Any:
    return tuple(torch.lu_unpack(LU_data, LU_pivots, *arguments, **keywords))


def symeig(input: Tensor, eigenvectors: bool = False, upper: bool = True) -> Eigen:
    values, vectors = linalg.eigh(input, "U" if upper else "L")
    return Eigen(values, vectors if eigenvectors else torch.zeros_like(vectors))


def eig(input: Tensor, eigenvectors: bool = False) -> Eigen:
    """A conjugate pair of vectors was two columns: the real and imaginary parts of the first."""
    values, vectors = linalg.eig(input)
    columns = _by_columns(torch.where(values.imag < 0, -vectors.imag, vectors.real))
    return Eigen(torch.view_as_real(values), columns if eigenvectors else input.new_empty(0))


def _as_columns(right: Tensor) -> Tensor:
    return right.unsqueeze(1) if right.dim() == 1 else right


def _options(signal_ndim: int, normalized: bool) -> dict[str, Any]:
    return {"dim": tuple(range(-signal_ndim, 0)), "norm": "ortho" if normalized else None}


def _as_complex(pairs: Tensor) -> Tensor:
    return torch.complex(*pairs.unbind(-1))


def fft(input: Tensor, signal_ndim: int, normalized: bool = False) -> Tensor:
    options = _options(signal_ndim, normalized)
    return torch.view_as_real(torch.fft.fftn(_as_complex(input), **options))


class _FftModule(ModuleType):
    """The function, and also the module that `import torch.fft` put in its place in torch 1.7."""

    __call__ = staticmethod(fft)

    def __getattr__(self, name: str) -> object:
        return getattr(torch.fft, name)


fft_module = _FftModule("torch.fft")


def ifft(input: Tensor, signal_ndim: int, normalized: bool = False) -> Tensor:
    options = _options(signal_ndim, normalized)
    return torch.view_as_real(torch.fft.ifftn(_as_complex(input), **options))


def rfft(input: Tensor, signal_ndim: int, normalized: bool = False, onesided: bool = True) -> Any:
    transform = torch.fft.rfftn if onesided else torch.fft.fftn
    return torch.view_as_real(transform(input, **_options(signal_ndim, normalized)))


def irfft(
    input: Tensor,
    signal_ndim: int,
    normalized: bool = False,
    onesided: bool = True,
    signal_sizes: Any = (),
) -> Any:
    spectrum = _as_complex(input)
    sizes = list(signal_sizes or spectrum.shape[-signal_ndim:])[-signal_ndim:]
    if onesided and not signal_sizes:
        sizes[-1] = 2 * sizes[-1] - 1
    return torch.fft.irfftn(spectrum, sizes, **_options(signal_ndim, normalized))
