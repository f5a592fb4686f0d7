"""Products and linear algebra"""

A @ x, x @ A.T, x @ y, A @ B, T @ S, k @ k, i8 @ i8, F32 @ f32, F32 @ x, z @ B, strided @ fortran.T
A.T @ A, A @ A.T, F32.T @ F32, strided @ strided.T, fortran.T @ fortran, x[0] * A @ x, F32 * 0.5 @ f32
(
    A[:, 1:] @ x[1:],
    no_rows.T @ no_rows,
    np.matmul(T, T.transpose(0, 2, 1)),
    np.dot(T, x),
    A.dot(B),
    np.dot(w, v),
)
np.tensordot(T, A), np.inner(A, A), np.vdot(z, z), np.vecdot(A, x), np.outer(x, k), np.kron(A[:2], A[:, :2])
np.cross(x[:3], y[:3]), np.linalg.cross(x[:3], y[:3]), np.linalg.outer(x, y), np.linalg.vecdot(x, y)
np.linalg.tensordot(T, A), np.linalg.multi_dot([A, B, x]), np.linalg.matrix_power(S, 3)
np.einsum("ij,kj->ik", A, A), np.einsum("ii", S), np.einsum("...j,jk,k", T, S, x, optimize=True)
(
    np.linalg.norm(z),
    np.linalg.norm(A),
    np.linalg.norm(W, axis=1),
    np.linalg.norm(w, 1),
    np.linalg.norm(A, np.inf),
)
(
    np.linalg.solve(B, x),
    np.linalg.solve(S, z),
    np.linalg.inv(B),
    np.linalg.det(B),
    np.linalg.slogdet(-B[:5, :5]),
)
np.linalg.cholesky(S), np.linalg.qr(A.T), np.linalg.eigvalsh(S)
np.linalg.eigh(S)[0]  # refused: pythran
np.linalg.svd(A, compute_uv=False), np.linalg.svdvals(A), np.linalg.norm(A, 2), np.linalg.cond(S)
np.linalg.lstsq(A.T, x, rcond=None)[0], np.linalg.pinv(A), np.linalg.matrix_rank(A.T @ A)
np.linalg.inv(np.stack((B, S))), np.linalg.qr(A.T, "r"), np.linalg.lstsq(A.T, B[:, :2]), np.linalg.pinv(A.T)
np.kron(x, A[:2, :2]), np.linalg.norm(A, 1), np.linalg.norm(k), np.linalg.matrix_power(B, -count)
