"""The removed solvers and Fourier transforms, each on top of torch.linalg or torch.fft."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor, linalg


def gesv(B: Tensor, A: Tensor) -> tuple[Tensor, Tensor]:
    factors, pivots = linalg.lu_factor(A)
    return linalg.lu_solve(factors, pivots, _as_columns(B)), factors


def gels(B: Tensor, A: Tensor) -> tuple[Tensor, Tensor]:
    """Below the solution came rows whose squares add up to the residual."""
    right, (rows, columns) = _as_columns(B), A.shape
    if rows < columns:
        return linalg.pinv(A) @ right, torch.geqrf(A.t())[0].t()
    factors, scales = torch.geqrf(A)
    rotated = torch.ormqr(factors, scales, right, transpose=True)
    solution = linalg.solve_triangular(factors[:columns], rotated[:columns], upper=True)
    return torch.cat([solution, rotated[columns:]]), factors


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


def symeig(input: Tensor, eigenvectors: bool = False, upper: bool = True) -> tuple[Tensor, Tensor]:
    values, vectors = linalg.eigh(input, "U" if upper else "L")
    return values, vectors if eigenvectors else torch.zeros_like(vectors)


def eig(a: Tensor, eigenvectors: bool = False) -> tuple[Tensor, Tensor]:
    """A conjugate pair of vectors was two columns: the real and imaginary parts of the first."""
    values, vectors = linalg.eig(a)
    columns = torch.where(values.imag < 0, -vectors.imag, vectors.real)
    return torch.view_as_real(values), columns if eigenvectors else a.new_empty(0)


def _as_columns(right: Tensor) -> Tensor:
    return right.unsqueeze(1) if right.dim() == 1 else right


def _options(signal_ndim: int, normalized: bool) -> dict[str, Any]:
    return {"dim": tuple(range(-signal_ndim, 0)), "norm": "ortho" if normalized else None}


def _as_complex(pairs: Tensor) -> Tensor:
    return torch.complex(*pairs.unbind(-1))


def fft(input: Tensor, signal_ndim: int, normalized: bool = False) -> Tensor:
    options = _options(signal_ndim, normalized)
    return torch.view_as_real(torch.fft.fftn(_as_complex(input), **options))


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
