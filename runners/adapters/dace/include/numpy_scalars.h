// NumPy's meaning for scalar operations, under the names that lowered tasklets call.
// C++ differs in integer division, promotion of small types, overflow, shifts, NaN and complex order.
#pragma once

#include <cmath>
#include <complex>
#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>

#include <omp.h>

#define NP_INLINE static DACE_HDFI
#define NP_GENERIC template <class T> NP_INLINE

typedef int64_t np_index;
typedef dace::complex64 np_cfloat;
typedef dace::complex128 np_cdouble;

template <class T> constexpr bool np_is_bool = std::is_same_v<T, bool>;
template <class T> constexpr bool np_is_int = std::is_integral_v<T> && !np_is_bool<T>;
template <class T> constexpr bool np_is_float = std::is_floating_point_v<T>;
template <class T> constexpr bool np_is_complex = std::is_same_v<T, np_cfloat> || std::is_same_v<T, np_cdouble>;

// Conversions

template <class To, class From> NP_INLINE To np_convert(From x) {
    if constexpr (np_is_complex<From> && np_is_complex<To>) return To(x.real(), x.imag());
    else if constexpr (np_is_complex<From> && np_is_bool<To>) return x.real() != 0 || x.imag() != 0;
    else if constexpr (np_is_complex<From>) return np_convert<To>(x.real());
    else if constexpr (np_is_complex<To>) return To(static_cast<typename To::value_type>(x), 0);
    else if constexpr (np_is_float<From> && np_is_int<To> && sizeof(To) < 8) return To(int64_t(x));
    else return static_cast<To>(x);
}

#define NP_CAST(name, type) NP_GENERIC type np_##name(T x) { return np_convert<type>(x); }
NP_CAST(bool, bool)
NP_CAST(int8, int8_t) NP_CAST(int16, int16_t) NP_CAST(int32, int32_t) NP_CAST(int64, int64_t)
NP_CAST(uint8, uint8_t) NP_CAST(uint16, uint16_t) NP_CAST(uint32, uint32_t) NP_CAST(uint64, uint64_t)
NP_CAST(float32, float) NP_CAST(float64, double)
NP_CAST(complex64, np_cfloat) NP_CAST(complex128, np_cdouble)

template <class From, class To> NP_INLINE To np_reinterpret(From x, To y) { return memcpy(&y, &x, sizeof y), y; }

NP_INLINE double np_nan() { return std::numeric_limits<double>::quiet_NaN(); }
NP_INLINE double np_inf() { return std::numeric_limits<double>::infinity(); }
NP_INLINE np_cdouble np_complex(double real, double imag) { return np_cdouble(real, imag); }

// Memory that DaCe hands over as a pointer, because the index is not known in advance

// Where the block is one element, DaCe writes the element in place of its pointer.
NP_GENERIC auto np_base(T& x) { if constexpr (std::is_pointer_v<std::remove_cv_t<T>>) return x; else return &x; }
NP_GENERIC T np_load(const T* base, np_index offset) { return base[offset]; }
template <class T, class V> NP_INLINE void np_store(T* base, np_index offset, V value) { base[offset] = value; }
NP_GENERIC T* np_at(T* base, np_index offset) { return base + offset; }
NP_GENERIC T* np_pick(bool first, const T* a, const T* b) { return const_cast<T*>(first ? a : b); }
// GCC vectorises no loop that loads a bool, unless it is read as a byte.
NP_INLINE bool np_flag(const bool& stored) { return reinterpret_cast<const uint8_t&>(stored); }
NP_GENERIC void np_claim(T*) {}
NP_INLINE np_index np_wrap(np_index i, np_index extent) { return i < 0 ? i + extent : i; }

// Faults. A running kernel cannot raise, so it leaves the number of a message for the caller.

#ifdef __CUDA_ARCH__
NP_INLINE void np_fail(np_index) {}
#else
static np_index np_fault = 0;
extern "C" __attribute__((weak)) np_index np_take_fault() { return __atomic_exchange_n(&np_fault, 0, 0); }

// A checked build ends at its first fault, or it might go on to write out of bounds. Threads cannot.
struct np_stop {};
static thread_local bool np_can_stop = false;
template <class F, class... Args> static void np_until_fault(F program, Args... args) {
    np_can_stop = true;
    try { program(args...); } catch (np_stop) {}
}
static inline void np_fail(np_index message) {
    __atomic_store_n(&np_fault, message, 0);
    if (np_can_stop && !omp_get_level()) throw np_stop();
}
#endif

// Loops inside a tasklet

struct np_range {
    struct counter {
        np_index value;
        DACE_HDFI np_index operator*() const { return value; }
        DACE_HDFI void operator++() { ++value; }
        DACE_HDFI bool operator!=(counter stop) const { return value < stop.value; }
    };
    np_index start, stop;
    DACE_HDFI np_range(np_index start, np_index stop) : start(start), stop(stop) {}
    DACE_HDFI counter begin() const { return {start}; }
    DACE_HDFI counter end() const { return {stop}; }
};

// Parts and tests

NP_GENERIC auto np_real(T x) { if constexpr (np_is_complex<T>) return x.real(); else return x; }
NP_GENERIC auto np_imag(T x) { if constexpr (np_is_complex<T>) return x.imag(); else return T(0); }
NP_GENERIC T np_conjugate(T x) { if constexpr (np_is_complex<T>) return T(x.real(), -x.imag()); else return x; }
NP_GENERIC bool np_isnan(T x) { return x != x; }
NP_GENERIC bool np_isinf(T x) { return std::isinf(np_real(x)) || std::isinf(np_imag(x)); }
NP_GENERIC bool np_isfinite(T x) { return std::isfinite(np_real(x)) && std::isfinite(np_imag(x)); }
NP_GENERIC bool np_signbit(T x) { return std::signbit(x); }

// Comparisons

template <class A, class B> NP_INLINE bool np_equal(A a, B b) {
    if constexpr (np_is_int<A> && np_is_int<B>) return a == b && (a < 0) == (b < 0);
    else return a == b;
}
template <class A, class B> NP_INLINE bool np_less(A a, B b) {
    if constexpr (np_is_complex<A>) return a.real() < b.real() || (a.real() == b.real() && a.imag() < b.imag());
    else if constexpr (std::is_signed_v<A> == std::is_signed_v<B>) return a < b;
    else return (a < 0) == (b < 0) ? a < b : a < 0;
}
template <class A, class B> NP_INLINE bool np_less_equal(A a, B b) {
    if constexpr (np_is_float<A>) return a <= b; else return np_less(a, b) || np_equal(a, b);
}
template <class A, class B> NP_INLINE bool np_not_equal(A a, B b) { return !np_equal(a, b); }
template <class A, class B> NP_INLINE bool np_greater(A a, B b) { return np_less(b, a); }
template <class A, class B> NP_INLINE bool np_greater_equal(A a, B b) { return np_less_equal(b, a); }

NP_GENERIC T np_maximum(T a, T b) { return np_greater(a, b) | np_isnan(a) ? a : b; }
NP_GENERIC T np_minimum(T a, T b) { return np_less(a, b) | np_isnan(a) ? a : b; }
NP_GENERIC T np_fmax(T a, T b) { return np_greater(a, b) | np_isnan(b) ? a : b; }
NP_GENERIC T np_fmin(T a, T b) { return np_less(a, b) | np_isnan(b) ? a : b; }
NP_GENERIC T np_builtin_max(T a, T b) { return np_greater(b, a) ? b : a; }
NP_GENERIC T np_builtin_min(T a, T b) { return np_less(b, a) ? b : a; }
NP_GENERIC T np_where(bool condition, T a, T b) { return condition ? a : b; }

// Logic and bits

template <class A, class B> NP_INLINE bool np_logical_and(A a, B b) { return np_bool(a) & np_bool(b); }
template <class A, class B> NP_INLINE bool np_logical_or(A a, B b) { return np_bool(a) | np_bool(b); }
template <class A, class B> NP_INLINE bool np_logical_xor(A a, B b) { return np_bool(a) ^ np_bool(b); }
NP_GENERIC bool np_logical_not(T x) { return !np_bool(x); }
NP_GENERIC T np_bitwise_and(T a, T b) { return a & b; }
NP_GENERIC T np_bitwise_or(T a, T b) { return a | b; }
NP_GENERIC T np_bitwise_xor(T a, T b) { return a ^ b; }
NP_GENERIC T np_invert(T x) { if constexpr (np_is_bool<T>) return !x; else return ~x; }
NP_GENERIC T np_left_shift(T a, T n) { return uint64_t(n) < 8 * sizeof(T) ? T(uint64_t(a) << n) : T(0); }
NP_GENERIC T np_right_shift(T a, T n) { return uint64_t(n) < 8 * sizeof(T) ? T(a >> n) : T(a < 0 ? -1 : 0); }

// Arithmetic. Integers go through unsigned types, in which overflow wraps.

template <class T> using np_unsigned = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;

NP_GENERIC T np_add(T a, T b) {
    if constexpr (np_is_int<T>) return T(np_unsigned<T>(a) + np_unsigned<T>(b)); else return a + b;
}
NP_GENERIC T np_subtract(T a, T b) {
    if constexpr (np_is_int<T>) return T(np_unsigned<T>(a) - np_unsigned<T>(b)); else return a - b;
}
NP_GENERIC T np_multiply(T a, T b) {
    if constexpr (np_is_int<T>) return T(np_unsigned<T>(a) * np_unsigned<T>(b));
    else if constexpr (np_is_complex<T>)
        return T(a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real());
    else return a * b;
}
NP_GENERIC T np_divide(T a, T b) {
    if constexpr (np_is_complex<T>) {  // Smith's method, as in NumPy
        if (b.real() == 0 && b.imag() == 0) return T(a.real() / std::abs(b.real()), a.imag() / std::abs(b.real()));
        if (std::abs(b.real()) >= std::abs(b.imag())) {
            auto ratio = b.imag() / b.real(), scale = 1 / (b.real() + b.imag() * ratio);
            return T((a.real() + a.imag() * ratio) * scale, (a.imag() - a.real() * ratio) * scale);
        }
        auto ratio = b.real() / b.imag(), scale = 1 / (b.imag() + b.real() * ratio);
        return T((a.real() * ratio + a.imag()) * scale, (a.imag() * ratio - a.real()) * scale);
    } else return a / b;
}
NP_GENERIC T np_negative(T x) { if constexpr (np_is_int<T>) return np_subtract(T(0), x); else return -x; }
NP_GENERIC T np_positive(T x) { return x; }
NP_GENERIC T np_square(T x) { return np_multiply(x, x); }
NP_GENERIC T np_reciprocal(T x) { return np_is_int<T> && x == T(0) ? T(0) : np_divide(T(1), x); }
NP_GENERIC auto np_absolute(T x) {
    if constexpr (std::is_integral_v<T>) return x < 0 ? np_negative(x) : x;
    else if constexpr (np_is_complex<T>) {  // hypot is slow, and needed only where the squares leave the range
        double squares = double(x.real()) * x.real() + double(x.imag()) * x.imag();
        bool is_in_range = squares < 1e290 && (squares > 1e-290 || x == T(0));
        return decltype(x.real())(is_in_range ? std::sqrt(squares) : std::hypot(x.real(), x.imag()));
    } else return std::abs(x);
}
NP_GENERIC T np_sign(T x) {
    if constexpr (np_is_complex<T>) return x == T(0) ? x : x / np_absolute(x);
    else return x > 0 ? T(1) : x < 0 ? T(-1) : x == 0 ? T(0) : x;
}
NP_GENERIC T np_fmod(T a, T b) {
    if constexpr (np_is_float<T>) return std::fmod(a, b);
    else return b == 0 || (std::is_signed_v<T> && b == T(-1)) ? T(0) : T(a % b);
}
NP_GENERIC T np_remainder(T a, T b) {
    T rest = np_fmod(a, b);
    if constexpr (np_is_float<T>) if (rest == 0) return std::copysign(T(0), b);
    return rest != 0 && (rest < 0) != (b < 0) ? T(rest + b) : rest;
}
NP_GENERIC T np_floor_divide(T a, T b) {
    if constexpr (np_is_float<T>) {
        if (b == 0) return a / b;
        T rest = std::fmod(a, b), quotient = (a - rest) / b - (rest != 0 && (rest < 0) != (b < 0));
        return quotient == 0 ? std::copysign(T(0), a / b) : std::nearbyint(quotient);
    } else {
        if (b == 0) return 0;
        if (std::is_signed_v<T> && b == T(-1)) return np_negative(a);
        return a / b - (a % b != 0 && (a < 0) != (b < 0));
    }
}
NP_GENERIC T np_repeated_product(T base, uint64_t count) {
    T product = T(1);
    for (; count; count >>= 1, base = np_square(base)) if (count & 1) product = np_multiply(product, base);
    return product;
}
NP_GENERIC T np_power(T a, T b) {
    if constexpr (np_is_int<T>) return np_repeated_product(a, b);
    else if constexpr (np_is_complex<T>) {
        bool is_small_integer = b.imag() == 0 && b.real() >= 0 && b.real() < 100 && b.real() == int(b.real());
        return is_small_integer ? np_repeated_product(a, int(b.real())) : a == T(0) ? a : pow(a, b);
    } else return std::pow(a, b);
}
NP_GENERIC T np_float_power(T a, T b) { return np_power(a, b); }
NP_GENERIC T np_gcd(T a, T b) {
    for (a = np_absolute(a), b = np_absolute(b); b != 0;) { T rest = a % b; a = b; b = rest; }
    return a;
}
NP_GENERIC T np_lcm(T a, T b) { return a && b ? np_absolute(np_multiply(T(a / np_gcd(a, b)), b)) : T(0); }
NP_GENERIC uint8_t np_bitwise_count(T x) { return __builtin_popcountll(uint64_t(np_absolute(x))); }
NP_INLINE np_index np_bit_length(np_index x) { return x ? 64 - __builtin_clzll(np_absolute(x)) : 0; }

// Elementary functions

#define NP_UNARY(name, c_name) NP_GENERIC T np_##name(T x) { using std::c_name; return c_name(x); }
NP_UNARY(sqrt, sqrt) NP_UNARY(cbrt, cbrt) NP_UNARY(fabs, fabs)
NP_UNARY(exp, exp) NP_UNARY(exp2, exp2) NP_UNARY(expm1, expm1)
NP_UNARY(log, log) NP_UNARY(log2, log2) NP_UNARY(log10, log10) NP_UNARY(log1p, log1p)
NP_UNARY(sin, sin) NP_UNARY(cos, cos) NP_UNARY(tan, tan)
NP_UNARY(sinh, sinh) NP_UNARY(cosh, cosh) NP_UNARY(tanh, tanh)
NP_UNARY(arcsin, asin) NP_UNARY(arccos, acos) NP_UNARY(arctan, atan)
NP_UNARY(arcsinh, asinh) NP_UNARY(arccosh, acosh) NP_UNARY(arctanh, atanh)
NP_UNARY(erf, erf) NP_UNARY(erfc, erfc) NP_UNARY(gamma, tgamma) NP_UNARY(lgamma, lgamma)

#define NP_ROUNDING(name, c_name) NP_GENERIC T np_##name(T x) {                         \
    if constexpr (np_is_complex<T>) return T(std::c_name(x.real()), std::c_name(x.imag())); \
    else if constexpr (np_is_float<T>) return std::c_name(x); else return x; }
NP_ROUNDING(floor, floor) NP_ROUNDING(ceil, ceil) NP_ROUNDING(trunc, trunc) NP_ROUNDING(rint, nearbyint)

#define NP_BINARY(name, c_name) template <class A, class B> NP_INLINE A np_##name(A a, B b) { return std::c_name(a, b); }
NP_BINARY(arctan2, atan2) NP_BINARY(hypot, hypot) NP_BINARY(copysign, copysign)
NP_BINARY(nextafter, nextafter) NP_BINARY(ldexp, ldexp)

NP_GENERIC T np_deg2rad(T x) { return x * T(3.14159265358979323846 / 180); }
NP_GENERIC T np_rad2deg(T x) { return x * T(180 / 3.14159265358979323846); }
NP_GENERIC T np_radians(T x) { return np_deg2rad(x); }
NP_GENERIC T np_degrees(T x) { return np_rad2deg(x); }
NP_GENERIC T np_heaviside(T x, T at_zero) { return x == 0 ? at_zero : x > 0 ? T(1) : x < 0 ? T(0) : x; }
NP_GENERIC T np_logaddexp(T a, T b) {
    return a == b ? a + T(0.69314718055994530942) : np_maximum(a, b) + std::log1p(std::exp(-std::abs(a - b)));
}
NP_GENERIC T np_logaddexp2(T a, T b) {
    return a == b ? a + 1 : np_maximum(a, b) + std::log1p(std::exp2(-std::abs(a - b))) * T(1.44269504088896340736);
}
NP_GENERIC T np_spacing(T x) { return std::nextafter(x, T(x < 0 ? -np_inf() : np_inf())) - x; }

// Python's integers

NP_INLINE __int128 np_wide(np_index x) { return x; }
NP_INLINE np_index np_wide_remainder(__int128 a, np_index b) {
    np_index rest = b == 0 ? 0 : a == np_index(a) ? np_fmod(np_index(a), b) : np_index(a % b);
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}
NP_INLINE double np_real_factorial(np_index n) {
    double product = 1;
    for (np_index k = 2; k <= n; ++k) product *= k;
    return product;
}
NP_INLINE np_index np_factorial(np_index n) {
    np_index product = 1;
    for (; n > 1; --n) product = np_multiply(product, n);
    return product;
}
NP_INLINE np_index np_comb(np_index n, np_index k) {
    __int128 ways = k <= n;
    for (np_index i = 0; i < np_minimum(k, n - k); ++i) ways = ways * (n - i) / (i + 1);
    return ways;
}

// Searching. NaN sorts last.

template <class A, class B> NP_INLINE bool np_sorts_before(A a, B b) {
    using T = std::conditional_t<std::is_same_v<A, B>, A, std::conditional_t<np_is_int<A> && np_is_int<B>, np_index, double>>;
    return np_less(T(a), T(b)) || (np_isnan(b) && !np_isnan(a));
}
template <class T, class V> NP_INLINE np_index np_searchsorted(np_index n, const T* table, np_index step, V value, np_index right) {
    np_index low = 0;
    while (low < n) {
        np_index middle = low + (n - low) / 2;
        T entry = table[middle * step];
        if (right ? !np_sorts_before(value, entry) : np_sorts_before(entry, value)) low = middle + 1; else n = middle;
    }
    return low;
}
