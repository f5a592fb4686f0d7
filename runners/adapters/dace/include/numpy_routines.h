// Whole-array operations that tasklets call on the CPU: sums, products, sorting, the FFT and LAPACK.
#pragma once

#include <omp.h>

#include <algorithm>
#include <map>
#include <tuple>
#include <vector>

#include "numpy_scalars.h"

// glibc has vector versions of these, which it offers only to fast-math although they heed NaN and infinities.
// log2, log10 and the like are left out: their callers count on exact results for exact powers.
#if defined(__x86_64__) && !defined(__clang__) && __GLIBC__ == 2 && __GLIBC_MINOR__ >= 35
#define NP_VECTOR extern "C" __attribute__((simd("notinbranch")))
#define NP_VECTOR_1(name) NP_VECTOR double name(double) noexcept; NP_VECTOR float name##f(float) noexcept;
#define NP_VECTOR_2(name) NP_VECTOR double name(double, double) noexcept; NP_VECTOR float name##f(float, float) noexcept;
NP_VECTOR_1(exp) NP_VECTOR_1(log) NP_VECTOR_1(sin) NP_VECTOR_1(cos) NP_VECTOR_1(tanh) NP_VECTOR_1(erf)
NP_VECTOR_2(pow) NP_VECTOR_2(atan2)
#endif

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

// One running total would keep the processor waiting for each step. Several fill its vector registers.
template <class T, class Combine, class Term>
static inline T np_fold(Combine combine, T total, T identity, np_index i, np_index stop, Term term) {
    if (stop - i >= 32) {
        T totals[32];
        std::fill_n(totals, 32, identity);
        for (; i + 32 <= stop; i += 32)
            for (int k = 0; k < 32; ++k) totals[k] = combine(totals[k], term(i + k));
        for (int k = 0; k < 8; ++k)
            totals[k] = combine(combine(totals[k], totals[k + 8]), combine(totals[k + 16], totals[k + 24]));
        for (int k = 0; k < 8; ++k) total = combine(total, totals[k]);
    }
    for (; i < stop; ++i) total = combine(total, term(i));
    return total;
}
#define np_range_fold(combine, total, identity, i, start, stop, term) \
    np_fold([](auto a, auto b) { return combine(a, b); }, total, identity, start, stop, [&](np_index i) { return term; })

// Products

template <class T> static inline T np_dot(np_index n, const T* x, np_index x_step, const T* y, np_index y_step) {
    if (x_step == 1 && y_step == 1) return np_range_fold(np_add, T(0), T(0), i, 0, n, np_multiply(x[i], y[i]));
    T total = T(0);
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

#define NP_BLAS(name) std::get<2 * np_is_complex<T> + (sizeof(np_real(T())) == 8)>(std::tuple{ \
    &scipy_cblas_s##name##64_, &scipy_cblas_d##name##64_, &scipy_cblas_c##name##64_, &scipy_cblas_z##name##64_})

// BLAS takes a real factor as it is, and a complex one by its address.
template <class T, int value> static auto np_factor() {
    static const T factor = value;
    if constexpr (np_is_complex<T>) return &factor; else return factor;
}

template <class T>
static void np_product_by_blas(np_index m, np_index n, np_index k, np_matrix<const T> a, np_matrix<const T> b, np_matrix<T> c) {
    np_operand<T> x(a, m, k);
    auto one = np_factor<T, 1>(), zero = np_factor<T, 0>();
    if (n == 1 && b.down > 0) {
        auto [rows, columns] = x.turned == CblasTrans ? std::pair{k, m} : std::pair{m, k};
        return NP_BLAS(gemv)(CblasRowMajor, x.turned, rows, columns, one, x.first, x.leading, b.first, b.down, zero, c.first, c.down);
    }
    np_operand<T> y(b, k, n);
    NP_BLAS(gemm)(CblasRowMajor, x.turned, y.turned, m, n, k, one, x.first, x.leading, y.first, y.leading, zero, c.first, c.down);
}

// `a @ a.T` is symmetric, so only the lower triangle is computed. Each thread takes rows of equal area.
template <class T> static void np_product_with_transpose(np_index m, np_index k, np_matrix<const T> a, np_matrix<T> c) {
    np_shared_out(m, m * m * k / 8.0, [&](np_index share, np_index count) {
        np_index first = std::sqrt(share * m), last = std::sqrt((share + count) * m), rows = last - first;
        if (first && rows) np_product_by_blas(rows, first, k, a.from_row(first), a.transposed(), c.from_row(first));
        np_operand<T> x(a.from_row(first), rows, k);
        if (rows) NP_BLAS(syrk)(CblasRowMajor, CblasLower, x.turned, rows, k, np_factor<T, 1>(), x.first, x.leading, np_factor<T, 0>(), &c.at(first, first), c.down);
        for (np_index j = 0; j < last; ++j)
            for (np_index i = std::max(first, j + 1); i < last; ++i) c.at(j, i) = c.at(i, j);
    });
}
#endif

template <class T>
static void np_matmul(np_index m, np_index n, np_index k, const T* a_first, np_index a_down, np_index a_across,
                      const T* b_first, np_index b_down, np_index b_across, T* c_first, np_index c_down, np_index c_across) {
    np_matrix<const T> a{a_first, a_down, a_across}, b{b_first, b_down, b_across};
    np_matrix<T> c{c_first, c_down, c_across};
    if (m == 1 && n > 1) std::tie(m, n, a, b, c) = std::tuple{n, m, b.transposed(), a.transposed(), c.transposed()};
    auto product = np_product_by_loops<T>;
    double operations = 3.0 * m * n * k;
#ifdef NP_HAS_BLAS
    if constexpr (!std::is_integral_v<T>) {
        // Copying a matrix for BLAS takes longer than multiplying it by one vector.
        if (m > 1 && m * n * k > 256 && (n > 1 || a.down == 1 || a.across == 1)) {
            np_blas_on_one_thread();
            bool is_symmetric = m == n && a.first == b.first && a.down == b.across && a.across == b.down;
            if (is_symmetric && m >= 64) return np_product_with_transpose(m, k, a, c);
            product = np_product_by_blas<T>, operations /= n > 1 ? 12 : 2;
        }
    }
#endif
    np_shared_out(std::max(m, n), operations, [&](np_index first, np_index count) {
        if (m >= n) product(count, n, k, a.from_row(first), b, c.from_row(first));
        else product(m, count, k, a, b.transposed().from_row(first).transposed(), c.transposed().from_row(first).transposed());
    });
}

// Sorting

// Like std::partition, but without a branch, which would go the unexpected way half of the time.
template <class T, class Test> static np_index np_partition(np_index n, T* x, Test comes_first) {
    np_index count = 0;
    for (np_index i = 0; i < n; ++i) {
        T value = x[i];
        x[i] = x[count], x[count] = value, count += comes_first(value);
    }
    return count;
}

// std::sort finishes the short pieces, and any that keep splitting badly.
template <class T, class Less> static void np_quicksort(np_index n, T* x, Less less, int splits = 64) {
    if (n <= 8 || !splits) return std::sort(x, x + n, less);
    T pivot = std::clamp(x[n / 2], std::min(x[n / 4], x[n - n / 4], less), std::max(x[n / 4], x[n - n / 4], less), less);
    np_index done = np_partition(n, x, [&](T value) { return less(value, pivot); });
    if (done) np_quicksort(done, x, less, splits - 1);
    else done = np_partition(n, x, [&](T value) { return !less(pivot, value); });
    np_quicksort(n - done, x + done, less, splits - 1);
}

template <class T> static void np_sort(np_index n, T* x) {
    T* numbers_end = std::partition(x, x + n, [](T value) { return !np_isnan(value); });
    np_quicksort(numbers_end - x, x, [](T a, T b) { return np_less(a, b); });
}

template <class T> static void np_argsort(np_index n, const T* x, np_index* order) {
    struct entry { T value; np_index place; };
    std::vector<entry> entries(n);
    for (np_index i = 0; i < n; ++i) entries[i] = {x[i], i};
    auto numbers_end = std::stable_partition(entries.begin(), entries.end(), [](entry e) { return !np_isnan(e.value); });
    auto less = [](entry a, entry b) -> bool { return np_less(a.value, b.value) | ((a.value == b.value) & (a.place < b.place)); };
    np_quicksort(numbers_end - entries.begin(), entries.data(), less);
    for (np_index i = 0; i < n; ++i) order[i] = entries[i].place;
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

// LAPACK, on dense matrices of double or complex double in C order. A result that does not exist is NaN.

#ifdef NP_HAS_BLAS
#define LAPACK_ILP64
#define lapack_complex_float np_cfloat
#define lapack_complex_double np_cdouble
#include <lapacke.h>

// A factorisation cannot be shared out from here, so a large one gets OpenBLAS's own threads.
template <class Routine, class... Args> static np_index np_factorise(np_index order, Routine routine, Args... args) {
    np_blas_on_one_thread();
    scipy_LAPACKE_set_nancheck64_(0);
    bool is_large = order >= 512 && !omp_in_parallel();
    if (is_large) scipy_openblas_set_num_threads64_(omp_get_max_threads());
    np_index status = routine(LAPACK_ROW_MAJOR, args...);
    if (is_large) scipy_openblas_set_num_threads64_(1);
    return status;
}
#define NP_LAPACK(real, complex, order, ...) np_factorise( \
    order, std::get<np_is_complex<T>>(std::tuple{&scipy_LAPACKE_##real##64_, &scipy_LAPACKE_##complex##64_}), __VA_ARGS__)

template <class T> static void np_lapack_solve(np_index n, np_index sides, T* a, T* b) {
    std::vector<np_index> pivots(n);
    if (NP_LAPACK(dgesv, zgesv, n, n, sides, a, n, pivots.data(), b, sides)) std::fill_n(b, n * sides, T(np_nan()));
}

template <class T> static void np_lapack_cholesky(np_index n, T* a) {
    if (NP_LAPACK(dpotrf, zpotrf, n, 'L', n, a, n)) std::fill_n(a, n * n, T(np_nan()));
    for (np_index i = 0; i < n; ++i) std::fill(a + i * n + i + 1, a + i * n + n, T(0));
}

template <class T> static void np_lapack_slogdet(np_index n, T* a, T* sign, double* logarithm) {
    std::vector<np_index> pivots(n);
    NP_LAPACK(dgetrf, zgetrf, n, n, n, a, n, pivots.data());
    *sign = 1, *logarithm = 0;
    for (np_index i = 0; i < n; ++i) {
        *sign *= np_sign(a[i * n + i]) * (pivots[i] == i + 1 ? 1.0 : -1.0);
        *logarithm += std::log(np_absolute(a[i * n + i]));
    }
}

template <class T> static void np_lapack_eigh(np_index n, np_index triangle, T* a, double* values) {
    NP_LAPACK(dsyevd, zheevd, n, 'V', char(triangle), n, a, n, values);
}

template <class T> static void np_lapack_qr(np_index m, np_index n, T* a, T* q, T* r) {
    np_index rank = std::min(m, n);
    std::vector<T> scales(rank);
    NP_LAPACK(dgeqrf, zgeqrf, rank, m, n, a, n, scales.data());
    for (np_index i = 0; i < rank; ++i)
        for (np_index j = 0; j < n; ++j) r[i * n + j] = j < i ? T(0) : a[i * n + j];
    for (np_index i = 0; i < m; ++i) std::copy_n(a + i * n, rank, q + i * rank);
    NP_LAPACK(dorgqr, zungqr, rank, m, rank, rank, q, rank, scales.data());
}

template <class T> static void np_lapack_svd(np_index m, np_index n, np_index job, T* a, T* u, double* s, T* vt) {
    np_index rank = std::min(m, n);
    NP_LAPACK(dgesdd, zgesdd, rank, char(job), m, n, a, n, s, u, job == 'A' ? m : rank, vt, n);
}
#endif
