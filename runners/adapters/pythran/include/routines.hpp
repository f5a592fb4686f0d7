// BLAS and LAPACK in place of the routines in source/library/linear_algebra.py, which have the same names.
// Every array is whole and in C order, but for the matrix of gemv.
#include <pythonic/builtins/ValueError.hpp>
#include <pythonic/numpy/dot.hpp>

#include <vector>

#define LAPACK_ILP64
#define LAPACK_COMPLEX_CPP
#define HAVE_LAPACK_CONFIG_H
#include <lapacke.h>

namespace routines {

// NumPy hands NaN on to LAPACK, where LAPACKE would refuse it.
static const bool takes_nan = (scipy_LAPACKE_set_nancheck64_(0), true);

template <class T> constexpr bool is_complex = !std::is_floating_point_v<T>;
template <class T> constexpr int place = 2 * is_complex<T> + (sizeof(T) / (1 + is_complex<T>) == 8);
template <class A> using item = typename std::decay_t<A>::dtype;
template <class A> long rows(A const &a) { return a.template shape<0>(); }
template <class A> long columns(A const &a) { return rows(a) ? std::max(a.flat_size() / rows(a), 1L) : 1; }

#define REAL(A, name) std::get<place<item<A>>>(std::make_tuple(scipy_LAPACKE_s##name##64_, scipy_LAPACKE_d##name##64_))
#define ANY(A, prefix, name)                                                                       \
  std::get<place<item<A>>>(std::make_tuple(prefix##s##name##64_, prefix##d##name##64_,             \
                                           prefix##c##name##64_, prefix##z##name##64_))

inline void require(long info, char const *failure) {
  if (info > 0) throw pythonic::types::ValueError(failure);
}

template <class M, class V, class O> void gemv(M &&m, V &&vector, O &&out, bool from_the_left) {
  using T = item<O>;
  long height = m.template shape<0>(), width = m.template shape<1>();
  auto at = [&](long i, long j) { return &m.fast(pythonic::types::array_tuple<long, 2>{{i, j}}); };
  T const *first = at(0, 0);
  long down = height > 1 ? at(1, 0) - first : width, across = width > 1 ? at(0, 1) - first : 1;
  std::vector<T> copy;
  bool by_columns = down == 1 && across >= height;
  if (!by_columns && !(across == 1 && down >= width)) {
    for (long i = 0; i < height; i++)
      for (long j = 0; j < width; j++) copy.push_back(*at(i, j));
    first = copy.data(), down = width;
  }
  T one = 1, zero = 0;
  auto number = [](T const &x) { if constexpr (is_complex<T>) return &x; else return x; };
  ANY(O, scipy_cblas_, gemv)(by_columns ? CblasColMajor : CblasRowMajor, from_the_left ? CblasTrans : CblasNoTrans,
      height, width, number(one), first, by_columns ? across : down, vector.buffer, 1, number(zero), out.buffer, 1);
}

template <class A, class O> void syrk(A &&a, O &&out, bool of_rows) {
  long n = rows(out), depth = of_rows ? a.template shape<1>() : rows(a);
  if (n == 0 || depth == 0) return;
  std::get<place<item<O>>>(std::make_tuple(scipy_cblas_ssyrk64_, scipy_cblas_dsyrk64_))(
      CblasRowMajor, CblasUpper, of_rows ? CblasNoTrans : CblasTrans, n, depth, 1, a.buffer, columns(a), 0, out.buffer, n);
  for (long i = 0; i < n; i++)
    for (long j = 0; j < i; j++) out.buffer[i * n + j] = out.buffer[j * n + i];
}

template <class M> auto eliminate(M &&m, long n) {
  std::vector<lapack_int> pivots(n);
  ANY(M, scipy_LAPACKE_, getrf)(LAPACK_ROW_MAJOR, rows(m), m.template shape<1>(), m.buffer, columns(m), pivots.data());
  using shape = pythonic::types::pshape<long>;
  pythonic::types::ndarray<int, shape> swapped(shape(n), 0);
  for (long k = 0; k < n; k++) swapped.buffer[k] = pivots[k] - 1;
  return swapped;
}

template <class M, class B> void gesv(M &&m, B &&b) {
  std::vector<lapack_int> pivots(rows(m));
  if (b.flat_size() == 0) return;
  require(ANY(M, scipy_LAPACKE_, gesv)(LAPACK_ROW_MAJOR, rows(m), columns(b), m.buffer, columns(m), pivots.data(),
                                       b.buffer, columns(b)), "Singular matrix");
}

template <class M> void potrf(M &&m) {
  require(ANY(M, scipy_LAPACKE_, potrf)(LAPACK_ROW_MAJOR, 'L', rows(m), m.buffer, columns(m)),
          "Matrix is not positive definite");
}

template <class M, class Q> void geqrf(M &&m, Q &&q) {
  long rank = q.template shape<1>();
  std::vector<item<M>> scales(rank);
  REAL(M, geqrf)(LAPACK_ROW_MAJOR, rows(m), m.template shape<1>(), m.buffer, columns(m), scales.data());
  for (long i = 0; i < rows(m); i++) std::copy_n(m.buffer + i * columns(m), rank, q.buffer + i * rank);
  REAL(M, orgqr)(LAPACK_ROW_MAJOR, rows(m), rank, rank, q.buffer, columns(q), scales.data());
}

template <class M, class V> void syevd(M &&m, V &&values) {
  require(REAL(M, syevd)(LAPACK_ROW_MAJOR, 'N', 'L', rows(m), m.buffer, columns(m), values.buffer),
          "Eigenvalues did not converge");
}

template <class M, class U, class S, class V> void gesdd(M &&m, U &&u, S &&s, V &&vt, bool vectors) {
  require(REAL(M, gesdd)(LAPACK_ROW_MAJOR, vectors ? 'S' : 'N', rows(m), m.template shape<1>(), m.buffer, columns(m),
                         s.buffer, u.buffer, columns(u), vt.buffer, columns(vt)), "SVD did not converge");
}

#undef REAL
#undef ANY

}  // namespace routines
