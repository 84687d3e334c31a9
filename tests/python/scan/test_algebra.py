"""Products beyond the plain one, and linear systems."""

import numpy as np
from oracle import FLOATS, scan

EQUATIONS = [
    "ij,jk->ik",
    "bhqd,bhkd->bhqk",
    "bqc,bchw->bqhw",
    "bqhd,bkhd->hbkq",
    "i,j->ij",
    "i,i->",
    "ijk->kj",
    "ii->i",
    "iji",
    "kj,ij",
    "...ij,...jk->...ik",
    "i...,i->...",
    "ij,jk,kl->il",
    "bi,oij,bj->bo",
    "abc,cbd->da",
]


@scan(examples=2, equation=EQUATIONS)
def test_einsum(s, equation):
    sizes = {label: s.int(1, 4) for label in sorted(set(equation + "xy")) if label.isalpha()}
    dtype, terms = s.pick(*FLOATS), equation.split("->")[0].replace("...", "xy").split(",")
    operands = [s.tensor([sizes[label] for label in term], dtype, dynamic=[]) for term in terms]
    s.check(f"paddle.einsum({equation!r}, *{operands})", terms=64)


PRODUCTS = {
    "paddle.addmm(x0, x1, x2, 0.5, -2.0)": ["ik", "ij", "jk"],
    "paddle.dot(x0, x1)": ["ij", "ij"],
    "paddle.mv(x0, x1)": ["ij", "j"],
    "paddle.outer(x0, x1)": ["i", "j"],
    "paddle.linalg.multi_dot([x0, x1, x2])": ["ij", "jk", "k"],
    "paddle.tensordot(x0, x1, 2)": ["ijk", "jkl"],
    "F.bilinear(x0, x1, x2)": ["ij", "ik", "ljk"],
    "paddle.kron(x0, x1)": ["ij", "jkl"],
    "paddle.cross(x0, x1)": ["i3j", "i3j"],
    "paddle.cross(x0, x1, -1)": ["i3", "i3"],
    "nn.SpectralNorm(x0.shape, 1, 2)(x0)": ["ijk"],
}


@scan(examples=3, source=list(PRODUCTS))
def test_product(s, source):
    sizes = {"3": 3} | {label: s.int(1, 4) for label in "ijkl"}
    for term in PRODUCTS[source]:
        s.tensor([sizes[label] for label in term], dynamic=[])
    s.check(source, terms=64)


SYSTEMS = [
    "inv({a})",
    "det({a})",
    "slogdet({a})",
    "matrix_power({a}, {n})",
    "solve({a}, {b})",
    "solve({a}, {b}[..., 0])",
    "triangular_solve({a}, {b}, *{flags})",
    "cholesky(paddle.matmul({a}, {a}, True), {flags[0]})",
    "cholesky_solve({b}, {a}, {flags[0]})",
]


@scan(examples=4, call=SYSTEMS)
def test_linear_system(s, call):
    stack, n, dtype = s.shape(0, 2, high=2), s.int(3, 5), s.pick(*FLOATS)
    values = s.values([*stack, n, n], dtype, -0.3, 0.3) + 2 * np.eye(n, dtype=dtype)
    if "triangular" not in call and "cholesky" not in call:
        values = values[..., s.permutation(range(n)), :]  # so that rows must be swapped
    a, b = s.tensor(values, dynamic=[]), s.tensor([*stack, n, s.int(1, 3)], dtype, dynamic=[])
    call = call.format(a=a, b=b, n=s.int(-2, 3), flags=[s.bool(), s.bool(), s.bool()])
    s.check(f"paddle.linalg.{call}", terms=n**3)
