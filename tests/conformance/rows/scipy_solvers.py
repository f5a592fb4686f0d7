"""SciPy's linear algebra, distances and integrals"""

import scipy
from scipy import integrate, linalg
from scipy.spatial.distance import cdist, pdist, squareform

scipy.linalg.solve(B, x), linalg.solve(np.triu(S), A.T, assume_a="pos"), linalg.solve(B, y, transposed=True)
linalg.solve_triangular(B, x), linalg.solve_triangular(B, S, "T", lower=True, unit_diagonal=True)
linalg.cholesky(S), linalg.cho_factor(S, lower=True)[0], linalg.cho_solve(linalg.cho_factor(S), z)
(
    linalg.lu_factor(A),
    linalg.lu_solve(linalg.lu_factor(B[::-1]), x),
    linalg.lu_solve(linalg.lu_factor(B[::-1]), S, 1),
)
linalg.solve_banded((1, 1), A[:3], x), linalg.solve_banded((2, 1), A, S, check_finite=False)
linalg.inv(B), linalg.det(B), linalg.norm(A, axis=0), linalg.eigvalsh(B), linalg.toeplitz(x, y[:4])
cdist(A, B), cdist(W, A, "sqeuclidean"), cdist(F32, A, "cityblock"), cdist(A, B, metric="chebyshev")
(
    cdist(A, B, "minkowski", p=3),
    cdist(A, B, "correlation"),
    cdist(grid, grid, "hamming"),
    cdist(A, B, "canberra"),
)
pdist(A, "cosine"), squareform(x)
integrate.trapezoid(W, x), integrate.cumulative_trapezoid(A, dx=rate, axis=0)
integrate.cumulative_trapezoid(w, x, initial=0), integrate.simpson(A, np.cumsum(x)), integrate.simpson(x[:5])
