"""Element-wise functions"""

np.add(w, v), np.subtract(w, 1), np.multiply(f32, 2), np.divide(n, or_zero), np.true_divide(w, v)
np.floor_divide(n, divisor), np.remainder(n, divisor), np.mod(w, v), np.fmod(n, divisor), np.fmod(w, v)
np.power(abs(w), 3 * y), np.power(x, v), np.power(w, n % 4 - 2.0)
np.float_power(k, 2), np.negative(w), np.positive(w), np.reciprocal(w), np.square(i8)
np.absolute(n), np.abs(z), np.fabs(w), np.sign(w), np.sign(n), np.signbit(v), np.copysign(x, v)
np.sqrt(w), np.sqrt(k), np.sqrt(z), np.cbrt(w), np.hypot(w, v), np.heaviside(w, 0.5), np.conj(z)
np.exp(w), np.exp(f32), np.exp(z), np.exp2(w), np.expm1(w), np.log(w), np.log(z), np.log2(w), np.log10(w)
np.log1p(w), np.logaddexp(w, v), np.logaddexp2(w, v), np.conjugate(w)
np.sin(w), np.cos(w), np.tan(w), np.arcsin(w), np.arccos(w), np.arctan(w)
np.arctan2(w, x - 0.5), np.arctan2(y - 0.5, v), np.arctan2(w[0], v[0]), np.sin(k)
np.sinh(w), np.cosh(w), np.tanh(w), np.arcsinh(w), np.arccosh(w), np.arctanh(w)
np.degrees(w), np.radians(w), np.rad2deg(w), np.deg2rad(w)
np.floor(w), np.ceil(w), np.trunc(w), np.rint(w), np.floor(n), np.modf(w), np.divmod(n, divisor)
np.maximum(w, v), np.minimum(w, v), np.fmax(w, v), np.fmin(w, v), np.maximum(i8, 3), np.minimum(w[1], v[1])
np.isnan(w), np.isinf(w), np.isfinite(w), np.isnan(n), np.nextafter(x, y), np.ldexp(w, k)
np.frexp(w), np.spacing(x)
(
    np.equal(w, v),
    np.not_equal(n, 4),
    np.less(w, v),
    np.less_equal(w, v),
    np.greater(w, v),
    np.greater_equal(w, 0),
)
np.logical_and(w, v), np.logical_or(mask, n), np.logical_xor(w, mask), np.logical_not(w)
np.bitwise_and(n, 6), np.bitwise_or(u8, i8), np.bitwise_xor(n, k), np.invert(u8), np.bitwise_count(n)
np.left_shift(n, shift), np.right_shift(n, shift), np.gcd(n, or_zero), np.lcm(k, or_zero)
np.add(i8, i8, dtype=np.int64), np.where(mask, w, 0), np.where(w > 0, f32, 1.5), np.where(mask, i8, n)
np.clip(w, -1, 1), np.clip(n, None, 2), np.clip(i8, 1, 200), A.clip(x, 0.8), np.clip(np.uint8(count), -1, 2)
np.round(w), np.round(A, 2), np.around(x * 100, -1), np.round(n), x.round(1), np.fix(w)
np.real(z), np.imag(z), np.angle(z), np.sinc(x), np.nan_to_num(w), np.nan_to_num(gaps * 1j)
np.isclose(w, v), np.allclose(w, w), np.array_equal(w, w), np.isposinf(w), np.isneginf(w), np.isreal(z)
np.iscomplex(z), np.iscomplexobj(z), np.isrealobj(z), np.isscalar(rate), np.zeros(2, np.result_type(f32, i8))
np.finfo(np.float32).eps * f32, np.iinfo(np.int32).max + k
np.vectorize(math.hypot)(A, x), np.piecewise(x, [x < 0.3, x > 0.8], [lambda t: -t, 2.0, np.sin])
