"""SciPy's special functions and normal distribution"""

import scipy.special as sp
from scipy import stats
from scipy.special import erfc

sp.erf(w), erfc(W), erfc(f32), erfc(w[0]), sp.erf(k), sp.erfcx(w), sp.ndtr(w), sp.log_ndtr(w)
sp.erfinv(w), sp.erfcinv(x**200), sp.ndtri(w), erfc(w[mask])
sp.gamma(w), sp.gammaln(w), sp.loggamma(w), sp.rgamma(w), sp.digamma(w), sp.psi(x * 50)
sp.beta(x, y * 30), sp.betaln(A, 2), sp.factorial(k - 1), sp.comb(k * 4, 3), sp.binom(x * 9, k)
sp.factorial(k[0], exact=True), sp.comb(k[0] + 3, count, exact=True)
sp.gammainc(x * 20, w), sp.gammaincc(x, w), sp.betainc(x * 9, y, w), sp.exp1(w)
sp.j0(w), sp.j1(w), sp.y0(w), sp.y1(w), sp.i0(w), sp.i1(w), sp.k0(w), sp.k1(w)
sp.i0e(w), sp.i1e(w), sp.k0e(w), sp.k1e(w)
(
    sp.expit(w),
    sp.expit(f32),
    sp.logit(w),
    sp.log_expit(w),
    sp.softplus(w),
    sp.exprel(w),
    sp.expm1(w),
    sp.log1p(w),
)
sp.xlogy(v, w), sp.xlog1py(k, w), sp.entr(w), sp.rel_entr(x, w)
(
    sp.logsumexp(w),
    sp.logsumexp(W, 1, keepdims=True),
    sp.logsumexp(A, axis=1, b=k),
    sp.softmax(W, 0),
    sp.log_softmax(A),
)
stats.norm.pdf(w, y, v), stats.norm.logpdf(w, scale=rate), stats.norm.cdf(f32), stats.norm.logcdf(w, 1, 2)
stats.norm.sf(w[0]), stats.norm.logsf(w), stats.norm.ppf(x, loc=y), stats.norm.isf(w)
