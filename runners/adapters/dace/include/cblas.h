// The names under which DaCe's library nodes call BLAS, as scipy-openblas64 spells them.
#pragma once

#include_next <cblas.h>

#define cblas_sgemm scipy_cblas_sgemm64_
#define cblas_dgemm scipy_cblas_dgemm64_
#define cblas_cgemm scipy_cblas_cgemm64_
#define cblas_zgemm scipy_cblas_zgemm64_
#define cblas_sgemv scipy_cblas_sgemv64_
#define cblas_dgemv scipy_cblas_dgemv64_
#define cblas_cgemv scipy_cblas_cgemv64_
#define cblas_zgemv scipy_cblas_zgemv64_
#define cblas_saxpy scipy_cblas_saxpy64_
#define cblas_daxpy scipy_cblas_daxpy64_
#define cblas_caxpy scipy_cblas_caxpy64_
#define cblas_zaxpy scipy_cblas_zaxpy64_
#define cblas_sdot scipy_cblas_sdot64_
#define cblas_ddot scipy_cblas_ddot64_
#define cblas_sger scipy_cblas_sger64_
#define cblas_dger scipy_cblas_dger64_
