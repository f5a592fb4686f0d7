"""Built-ins, `math` and `cmath`"""

math.sqrt(x[0]), math.cbrt(x[0]), math.exp(w[1]), math.exp2(x[0]), math.expm1(x[0]), math.pow(x[0], count)
math.log(x[0]), math.log(x[0], 2), math.log2(x[0]), math.log10(x[0]), math.log1p(x[0])
math.sin(x[0]), math.cos(x[0]), math.tan(x[0]), math.asin(x[0]), math.acos(x[0]), math.atan(w[0])
math.sinh(x[0]), math.cosh(x[0]), math.tanh(w[0]), math.asinh(x[0]), math.acosh(1 + x[0]), math.atanh(x[0])
math.atan2(w[0], v[0]), math.hypot(w[0], v[0]), math.degrees(x[0]), math.radians(x[0]), math.fabs(w[2])
math.floor(w[5]), math.ceil(w[5]), math.trunc(w[5]), math.fmod(w[5], 0.3), math.copysign(x[0], w[2])
math.isnan(w[1]), math.isinf(w[0]), math.isfinite(w[0]), math.isclose(x[0], y[0]), math.ldexp(x[0], count)
math.erf(w[0]), math.erfc(w[0]), math.gamma(x[0]), math.lgamma(x[0]), math.prod(A.shape)
math.factorial(k[0]), math.comb(k[0], 2), math.isqrt(abs(n[0])), math.gcd(n[0], n[3]), math.lcm(k[0], 4)
(
    cmath.exp(z[0]),
    cmath.log(z[0]),
    cmath.log10(z[0]),
    cmath.sqrt(z[0]),
    cmath.phase(z[0]),
    cmath.rect(x[0], y[0]),
)
cmath.sin(z[0]), cmath.cos(z[0]), cmath.tan(z[0]), cmath.asin(z[0]), cmath.acos(z[0]), cmath.atan(z[0])
cmath.sinh(z[0]), cmath.cosh(z[0]), cmath.tanh(z[0]), cmath.asinh(z[0]), cmath.acosh(z[0]), cmath.atanh(z[0])
cmath.isnan(z[0]), cmath.isinf(z[0]), cmath.isfinite(z[0])
abs(n[0]), min(w[1], v[1]), max(w[0], v[0], 0.1), max(x), min(n), round(w[5]), round(x[0], 2), len(A)
sum(t * t for t in x), any(k > 4), all(t > 0 for t in n), pow(int(k[0]) + 2, 12345, 1009)
int(n[0]).bit_length(), isinstance(rate, float), x[slice(1, count)]
math.fsum(x), int(n[0]).bit_count()  # refused: numba pythran
