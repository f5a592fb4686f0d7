"""Operators and dtypes"""

w + v, w - v, w * v, w / v, w // v, w % v, x**y, w**2, w**-1, x**0.5, w**3, 2.0**w, -w, +w, abs(w)
w < v, w <= v, w == v, w != v, (w > 0) & (v >= 0), mask | (x > 0.5), mask ^ (x > 0.5), ~mask
n // divisor, n % divisor, n // or_zero, n % or_zero, n / divisor, n // -3, n % -3, n % 4, k**3, k**k, -n
n << shift, n >> shift, u64 << shift.astype(np.uint64), u64 >> np.uint64(64), 1 << shift, n >> 70
3**shift, (-1) ** k, w // 0.1, 1.0 // x, w % 0.75, np.ones(2) // 0.1, w[1] ** n[5], u64 > -1
n & 5, n | divisor, n ^ divisor, ~n, divmod(n, divisor), divmod(w, 2.5), pow(x, 2)
n[1] // divisor[1], n[0] % divisor[0], n[0] << shift[1], n[0] >> shift[2], w[2] // v[2], w[2] % v[2]
int(n[0]) // int(divisor[0]), int(n[1]) % int(divisor[1]), int(n[0]) >> int(shift[1]), float(x[0]) % -0.3
count / 2, count**2, 2**-count, rate**count, -count // 2, count % -2, (count > 2) + (rate > 0)
i8 + i8, i8 * 3, -i8, abs(i8), i8 // 3, i8 % -7, i8**2, i8 << 3, i8 >> 9, i8 / 2, i8[0] + i8[0]
u8 + 200, u8 - u8[::-1], u8 * u8, ~u8, u8 << 1, u8 << shift.astype(np.uint8), u8 > 300, u8 + i8, u8[0] * u8[1]
i32 * i32, i32 + n, i32 << shift.astype(np.int32), i32 >> shift.astype(np.int32), i32 * 0.5, i32 // -1
u64 * np.uint64(0x9E3779B97F4A7C15), u64 // 3, u64 % 10, u64 + 1, u64 > n, u64 + n, u64 / 2
f32 * rate, f32 * x, f32 * x[0], f32 + i32, f32 + i8, f32**2, f32 / count, f32[0] * 2.0, f32 * 1j
f32 / f32, f32 % 0.3, f32 // 0.3, f32[0] / f32[1], c64 / c64, mask == 2
mask + mask, mask * mask, mask + 1, mask * x, mask * f32, mask / 2
z * z, z / (z + 1j), z**2, z**0.5, abs(z), z == z[0], c64 * rate, c64 * x, z.real, z.imag, z.conjugate()
A + x, A[:, :1] * x, T - A, strided * fortran, empty + 1, no_rows * x
w.astype(np.float32), (x * 9 - 4).astype(np.int64), n.astype(np.int8), w.astype(bool), np.astype(k, float)
np.float32(x[0]), np.int8(n[0]), np.uint8(u8[0]), int(x[0] * -9), float(n[0]), bool(w[1]), complex(x[0], 2)
np.arange(2 * len(x)) * 0.5 + 1, np.arange(2 * len(x) + 2 * len(k)) * 0.5 + 1
np.matvec(A, x), np.vecmat(x, B)
