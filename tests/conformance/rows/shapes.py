"""Shapes"""

(
    A.reshape(-1, 3),
    np.reshape(strided, (2, 12)),
    fortran.ravel(),
    np.ravel(T),
    A.flatten("F"),
    strided.flatten(),
)
A.T, np.transpose(T, (1, 2, 0)), T.transpose(0, 2, 1), np.matrix_transpose(T), np.swapaxes(T, 0, -1)
np.moveaxis(T, 0, -1), np.rollaxis(T, 2), np.expand_dims(A, -1), np.squeeze(x[None]), no_rows.T
(
    np.atleast_1d(x[0]),
    np.atleast_2d(x),
    np.atleast_3d(A),
    np.broadcast_to(x, A.shape),
    np.broadcast_arrays(x, A),
)
np.flip(A), np.fliplr(A), np.flipud(A), np.rot90(A), np.roll(A, (1, -2), (0, 1)), np.roll(x, n[0])
np.split(x, 3), np.array_split(x, 4), np.hsplit(A, 2), np.vsplit(A, [1]), np.diagonal(A, 1)
np.shape(A), np.ndim(T), np.size(A)
x.view(np.int64)  # refused: pythran
np.lib.stride_tricks.sliding_window_view(A, (2, 3))
np.lib.stride_tricks.as_strided(x, (2, 3), (16, 8))  # refused: pythran
np.apply_along_axis(lambda row: row - row[0], 1, A)
np.packbits(A > 0.5), np.unpackbits(u8), np.packbits(A > 0.5, axis=1)
np.moveaxis(T, (0, 1), (-1, 0)), np.rot90(T, 3, (1, 2)), np.flip(T, (0, 2)), np.linalg.matrix_transpose(A)
np.broadcast_shapes(A.shape, (2, 1, 1)), np.split(A, [1, 4], 1), np.apply_along_axis(np.sum, 0, T)
np.vectorize(lambda s, t: s * t)(x, A), np.vectorize(math.erf, otypes=[np.float32])(x)
A.item(1, 2), A.item(-3), mask.item(0)
