// Whole-array operations that tasklets call on the CPU: products, sorting, the FFT and LAPACK.
#pragma once

#include <omp.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <vector>

#include "numpy_scalars.h"

// Starting and joining threads takes a few microseconds, in which one thread does about this much.
static inline bool np_worth_threads(double operations) {
    return operations > 100000 && omp_get_max_threads() > 1 && !omp_in_parallel();
}

// Calls work(first, count) on one share of 0..extent for each thread.
template <class Work> static void np_shared_out(np_index extent, double operations, Work work) {
    if (!np_worth_threads(operations)) return work(0, extent);
#pragma omp parallel
    {
        np_index parts = omp_get_num_threads(), part = omp_get_thread_num();
        np_index first = extent * part / parts, last = extent * (part + 1) / parts;
        if (first < last) work(first, last - first);
    }
}

// Products

template <class T> static inline T np_dot(np_index n, const T* x, np_index x_step, const T* y, np_index y_step) {
    T total = T(0);
    if constexpr (np_is_float<T>) {
        if (n >= 32 && x_step == 1 && y_step == 1) {
            T lanes[32] = {};
            for (; n >= 32; n -= 32, x += 32, y += 32)
                for (int lane = 0; lane < 32; ++lane) lanes[lane] += x[lane] * y[lane];
            for (int width = 16; width; width /= 2)
                for (int lane = 0; lane < width; ++lane) lanes[lane] += lanes[lane + width];
            total = lanes[0];
        }
    }
    for (np_index i = 0; i < n; ++i) total = np_add(total, np_multiply(x[i * x_step], y[i * y_step]));
    return total;
}

template <class T> struct np_matrix {
    T* first;
    np_index down, across;
    T& at(np_index row, np_index column) const { return first[row * down + column * across]; }
    np_matrix from_row(np_index row) const { return {first + row * down, down, across}; }
    np_matrix transposed() const { return {first, across, down}; }
};

template <class T>
static void np_product_by_loops(np_index m, np_index n, np_index k, np_matrix<const T> a, np_matrix<const T> b, np_matrix<T> c) {
    if (n == 1 && m > 1 && a.down == 1 && a.across != 1)
        return np_product_by_loops(n, m, k, b.transposed(), a.transposed(), c.transposed());
    for (np_index i = 0; i < m; ++i) {
        if (n == 1 || b.across != 1) {
            for (np_index j = 0; j < n; ++j) c.at(i, j) = np_dot(k, &a.at(i, 0), a.across, &b.at(0, j), b.down);
            continue;
        }
        for (np_index j = 0; j < n; ++j) c.at(i, j) = T(0);
        for (np_index l = 0; l < k; ++l) {
            const T factor = a.at(i, l), *row = &b.at(l, 0);
            for (np_index j = 0; j < n; ++j) c.at(i, j) = np_add(c.at(i, j), np_multiply(factor, row[j]));
        }
    }
}

#ifdef NP_HAS_BLAS
#include <cblas.h>

// OpenBLAS's threads and OpenMP's both spin when idle, and so slow each other. Products use OpenMP's.
template <class = void> static void np_blas_on_one_thread() {
    static const bool done = (scipy_openblas_set_num_threads64_(1), true);
}

// A matrix as BLAS takes it, copied if neither of its axes is contiguous.
template <class T> struct np_operand {
    std::vector<T> copy;
    const T* first;
    np_index leading;
    CBLAS_TRANSPOSE turned = CblasNoTrans;
    np_operand(np_matrix<const T> x, np_index rows, np_index columns) : first(x.first), leading(x.down) {
        if (x.across == 1 && x.down >= columns) return;
        if (x.down == 1 && x.across >= rows) { leading = x.across, turned = CblasTrans; return; }
        copy.reserve(rows * columns);
        for (np_index i = 0; i < rows; ++i)
            for (np_index j = 0; j < columns; ++j) copy.push_back(x.at(i, j));
        first = copy.data(), leading = columns;
    }
};

template <class T>
static void np_product_by_blas(np_index m, np_index n, np_index k, np_matrix<const T> a, np_matrix<const T> b, np_matrix<T> c) {
    np_operand<T> x(a, m, k), y(b, k, n);
    const T one = 1, zero = 0;
    auto call = [&](auto gemm, auto alpha, auto beta) {
        gemm(CblasRowMajor, x.turned, y.turned, m, n, k, alpha, x.first, x.leading, y.first, y.leading, beta, c.first, c.down);
    };
    if constexpr (std::is_same_v<T, float>) call(cblas_sgemm, one, zero);
    else if constexpr (std::is_same_v<T, double>) call(cblas_dgemm, one, zero);
    else call(std::is_same_v<T, np_cfloat> ? cblas_cgemm : cblas_zgemm, &one, &zero);
}
#endif

template <class T>
static void np_matmul(np_index m, np_index n, np_index k, const T* a_first, np_index a_down, np_index a_across,
                      const T* b_first, np_index b_down, np_index b_across, T* c_first, np_index c_down, np_index c_across) {
    np_matrix<const T> a{a_first, a_down, a_across}, b{b_first, b_down, b_across};
    np_matrix<T> c{c_first, c_down, c_across};
    auto product = np_product_by_loops<T>;
    double operations = 3.0 * m * n * k;
#ifdef NP_HAS_BLAS
    if constexpr (!std::is_integral_v<T>) {
        if (m > 1 && n > 1 && m * n * k > 256 && c.across == 1) {
            np_blas_on_one_thread();
            product = np_product_by_blas<T>, operations /= 12;
        }
    }
#endif
    np_shared_out(std::max(m, n), operations, [&](np_index first, np_index count) {
        if (m >= n) product(count, n, k, a.from_row(first), b, c.from_row(first));
        else product(m, count, k, a, b.transposed().from_row(first).transposed(), c.transposed().from_row(first).transposed());
    });
}

// Sorting

template <class T> static void np_sort(np_index n, T* x) {
    T* numbers_end = std::partition(x, x + n, [](T value) { return !np_isnan(value); });
    std::sort(x, numbers_end, [](T a, T b) { return np_less(a, b); });
}

template <class T> static void np_argsort(np_index n, const T* x, np_index* order) {
    std::vector<std::pair<T, np_index>> pairs(n);
    for (np_index i = 0; i < n; ++i) pairs[i] = {x[i], i};
    std::stable_sort(pairs.begin(), pairs.end(), [](auto& a, auto& b) { return np_sorts_before(a.first, b.first); });
    for (np_index i = 0; i < n; ++i) order[i] = pairs[i].second;
}

// The Fourier transform: radix 2, and Bluestein's convolution for other lengths

template <class = void> static void np_fft_radix2(np_index n, np_cdouble* x) {
    static thread_local std::vector<np_cdouble> roots(1);  // those of the stage of width 2h start at h
    for (np_index half = roots.size(); half < n; half *= 2)
        for (np_index j = 0; j < half; ++j) roots.push_back(std::polar(1.0, -M_PI * j / half));
    for (np_index i = 1, j = 0; i < n; ++i) {
        np_index bit = n / 2;
        for (; j & bit; bit /= 2) j ^= bit;
        if (i < (j ^= bit)) std::swap(x[i], x[j]);
    }
    for (np_index half = 1; half < n; half *= 2) {
        const np_cdouble* root = &roots[half];
        for (np_cdouble* low = x; low < x + n; low += 2 * half)
            for (np_index j = 0; j < half; ++j) {
                np_cdouble even = low[j], odd = np_multiply(low[half + j], root[j]);
                low[j] = even + odd, low[half + j] = even - odd;
            }
    }
}

template <class = void> static void np_fft_bluestein(np_index n, std::vector<np_cdouble>& x) {
    static thread_local std::map<np_index, std::pair<std::vector<np_cdouble>, std::vector<np_cdouble>>> plans;
    auto& [chirp, filter] = plans[n];
    np_index padded = np_index(1) << np_bit_length(2 * n - 2);
    if (chirp.empty()) {
        filter.resize(padded);
        for (np_index j = 0; j < n; ++j) {
            chirp.push_back(std::polar(1.0, -M_PI * (j * j % (2 * n)) / n));
            filter[j] = filter[(padded - j) % padded] = std::conj(chirp[j]) / double(padded);
        }
        np_fft_radix2(padded, filter.data());
    }
    x.resize(padded);
    for (np_index j = 0; j < n; ++j) x[j] = np_multiply(x[j], chirp[j]);
    np_fft_radix2(padded, x.data());
    for (np_index j = 0; j < padded; ++j) x[j] = std::conj(np_multiply(x[j], filter[j]));
    np_fft_radix2(padded, x.data());
    for (np_index j = 0; j < n; ++j) x[j] = np_multiply(std::conj(x[j]), chirp[j]);
}

template <class T> static void np_fft(np_index n, T* values, np_index sign) {
    std::vector<np_cdouble> x(n);
    for (np_index j = 0; j < n; ++j) x[j] = np_cdouble(values[j].real(), -sign * values[j].imag());
    if (n & (n - 1)) np_fft_bluestein(n, x); else np_fft_radix2(n, x.data());
    for (np_index j = 0; j < n; ++j) values[j] = T(x[j].real(), -sign * x[j].imag());
}

// LAPACK, on dense matrices of double or complex double in C order. NumPy has run first, so none is singular.

#ifdef NP_HAS_BLAS
// Declared under names of our own, since lapacke.h declares these with 32-bit integers.
#define NP_TEXT(words) #words
#define NP_SYMBOL(prefix, name) __asm__(NP_TEXT(prefix) "scipy_LAPACKE_" #name "64_")
#define NP_LAPACK(name, real, complex)                                                                     \
    extern "C" np_index np_##real(int, NP_PARAMETERS) NP_SYMBOL(__USER_LABEL_PREFIX__, real);              \
    extern "C" np_index np_##complex(int, NP_PARAMETERS) NP_SYMBOL(__USER_LABEL_PREFIX__, complex);        \
    template <class T, class... Args> static void np_##name(np_index order, Args... args) {                \
        np_blas_on_one_thread();                                                                           \
        bool is_large = order >= 512 && !omp_in_parallel();                                                \
        if (is_large) scipy_openblas_set_num_threads64_(omp_get_max_threads());                            \
        (np_is_complex<T> ? np_##complex : np_##real)(CblasRowMajor, args...);                             \
        if (is_large) scipy_openblas_set_num_threads64_(1);                                                \
    }

#define NP_PARAMETERS np_index, np_index, void*, np_index, np_index*, void*, np_index
NP_LAPACK(gesv, dgesv, zgesv)
#undef NP_PARAMETERS
#define NP_PARAMETERS char, np_index, void*, np_index
NP_LAPACK(potrf, dpotrf, zpotrf)
#undef NP_PARAMETERS
#define NP_PARAMETERS np_index, np_index, void*, np_index, void*
NP_LAPACK(getrf, dgetrf, zgetrf)
NP_LAPACK(geqrf, dgeqrf, zgeqrf)
#undef NP_PARAMETERS
#define NP_PARAMETERS np_index, np_index, np_index, void*, np_index, void*
NP_LAPACK(orgqr, dorgqr, zungqr)
#undef NP_PARAMETERS
#define NP_PARAMETERS char, char, np_index, void*, np_index, double*
NP_LAPACK(syevd, dsyevd, zheevd)
#undef NP_PARAMETERS
#define NP_PARAMETERS char, np_index, np_index, void*, np_index, double*, void*, np_index, void*, np_index
NP_LAPACK(gesdd, dgesdd, zgesdd)
#undef NP_PARAMETERS

template <class T> static void np_lapack_solve(np_index n, np_index sides, T* a, T* b) {
    std::vector<np_index> pivots(n);
    np_gesv<T>(n, n, sides, a, n, pivots.data(), b, sides);
}

template <class T> static void np_lapack_cholesky(np_index n, T* a) {
    np_potrf<T>(n, 'L', n, a, n);
    for (np_index i = 0; i < n; ++i) std::fill(a + i * n + i + 1, a + i * n + n, T(0));
}

template <class T> static void np_lapack_slogdet(np_index n, T* a, T* sign, double* logarithm) {
    std::vector<np_index> pivots(n);
    np_getrf<T>(n, n, n, a, n, pivots.data());
    *sign = 1, *logarithm = 0;
    for (np_index i = 0; i < n; ++i) {
        *sign *= np_sign(a[i * n + i]) * (pivots[i] == i + 1 ? 1.0 : -1.0);
        *logarithm += std::log(np_absolute(a[i * n + i]));
    }
}

template <class T> static void np_lapack_eigh(np_index n, np_index triangle, T* a, double* values) {
    np_syevd<T>(n, 'V', char(triangle), n, a, n, values);
}

template <class T> static void np_lapack_qr(np_index m, np_index n, T* a, T* q, T* r) {
    np_index rank = std::min(m, n);
    std::vector<T> scales(rank);
    np_geqrf<T>(rank, m, n, a, n, scales.data());
    for (np_index i = 0; i < rank; ++i)
        for (np_index j = 0; j < n; ++j) r[i * n + j] = j < i ? T(0) : a[i * n + j];
    for (np_index i = 0; i < m; ++i) std::copy_n(a + i * n, rank, q + i * rank);
    np_orgqr<T>(rank, m, rank, rank, q, rank, scales.data());
}

template <class T> static void np_lapack_svd(np_index m, np_index n, np_index job, T* a, T* u, double* s, T* vt) {
    np_index rank = std::min(m, n);
    np_gesdd<T>(rank, char(job), m, n, a, n, s, u, job == 'A' ? m : rank, vt, n);
}
#endif
