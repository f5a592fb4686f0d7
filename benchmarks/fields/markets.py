"""Derivatives, volatility, portfolios and household choice."""

from dataclasses import dataclass
from enum import Enum

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.special import gammaln
from scipy.stats import norm

from pybench import arguments, kernel

TRADING_DAYS = 252


class OptionType(Enum):
    CALL = 1
    PUT = -1


def black_scholes(spot, strike, expiry, rate, vol, kind):
    """Price and vega."""
    sign = 1.0 if kind is OptionType.CALL else -1.0
    total_vol = vol * np.sqrt(expiry)
    d1 = (np.log(spot / strike) + rate * expiry) / total_vol + 0.5 * total_vol
    d2 = d1 - total_vol
    price = sign * (spot * norm.cdf(sign * d1) - strike * np.exp(-rate * expiry) * norm.cdf(sign * d2))
    return price, spot * norm.pdf(d1) * np.sqrt(expiry)


def option_chain(rng):
    strike, expiry = rng.uniform(85, 115, 200), rng.uniform(0.25, 2, 200)
    price, _ = black_scholes(100.0, strike, expiry, 0.03, rng.uniform(0.15, 0.5, 200), OptionType.PUT)
    return arguments(price, 100.0, strike, expiry, rate=0.03, kind=OptionType.PUT)


@kernel(inputs=option_chain)
def implied_volatility(price, spot, strike, expiry, rate=0.0, kind=OptionType.CALL, *, tol=1e-10):
    price, strike, expiry = np.broadcast_arrays(price, strike, expiry)
    if (expiry <= 0).any():
        raise ValueError("every option must have time left")
    vol = np.full(price.shape, 0.3)
    active = np.ones(price.shape, dtype=bool)
    iterations = 0
    while active.any() and iterations < 40:
        model, vega = black_scholes(spot, strike, expiry, rate, vol, kind)
        with np.errstate(divide="ignore", invalid="ignore"):
            step = np.nan_to_num((model - price) / vega)
        vol[active] -= step[active].clip(-0.2, 0.2)
        active &= np.abs(step) > tol
        iterations += 1
    vol[active] = np.nan
    return vol


@dataclass
class Heston:
    spot: float = 100.0
    rate: float = 0.02
    v0: float = 0.04
    kappa: float = 1.5
    theta: float = 0.05
    xi: float = 0.3
    rho: float = -0.7

    def paths(self, expiry, n_steps, n_paths, rng):
        dt = expiry / n_steps
        log_s = np.full((n_steps + 1, n_paths), np.log(self.spot))
        v = np.full(n_paths, self.v0)
        for t in range(1, n_steps + 1):
            z1, z2 = rng.standard_normal((2, n_paths))
            v_plus = np.maximum(v, 0)
            log_s[t] = log_s[t - 1] + (self.rate - v_plus / 2) * dt + np.sqrt(v_plus * dt) * z1
            shock = self.rho * z1 + np.sqrt(1 - self.rho**2) * z2
            v += self.kappa * (self.theta - v_plus) * dt + self.xi * np.sqrt(v_plus * dt) * shock
        return np.exp(log_s)


@dataclass
class Estimate:
    value: float
    stderr: float


@kernel(inputs=lambda rng: arguments(Heston(), rng.uniform(95, 105), 1.0, barrier=130.0, seed=7))
def asian_barrier_price(model, strike, expiry, barrier=None, n_steps=24, n_paths=500, seed=None):
    rng = np.random.default_rng(seed)
    paths = model.paths(expiry, n_steps, n_paths, rng)
    payoff = np.maximum(paths[1:].mean(axis=0) - strike, 0.0)
    if barrier is not None:
        payoff[np.any(paths >= barrier, axis=0)] = 0.0
    payoff *= np.exp(-model.rate * expiry)
    return Estimate(value=float(payoff.mean()), stderr=float(payoff.std(ddof=1) / np.sqrt(n_paths)))


@kernel(inputs=lambda rng: ((0.02, 0.08, 0.05, 0.86, 7.0), rng.standard_t(6, 750)))
def garch_negative_log_likelihood(params, returns):
    """GJR-GARCH(1, 1) with Student's t innovations."""
    omega, alpha, gamma, beta, nu = params
    resid = returns - np.mean(returns)
    weights = 0.94 ** np.arange(min(75, len(resid)))
    sigma2 = np.empty_like(resid)
    sigma2[0] = np.sum(weights * resid[: len(weights)] ** 2) / weights.sum()
    for t in range(1, resid.shape[0]):
        shock = resid[t - 1]
        sigma2[t] = omega + (alpha + gamma * (shock < 0)) * shock**2 + beta * sigma2[t - 1]
    const = gammaln((nu + 1) / 2) - gammaln(nu / 2) - 0.5 * np.log(np.pi * (nu - 2))
    return -np.sum(const - 0.5 * np.log(sigma2) - (nu + 1) / 2 * np.log1p(resid**2 / (sigma2 * (nu - 2))))


def shrunk_covariance(returns, shrinkage):
    cov = np.cov(returns, rowvar=False)
    shrunk = (1 - shrinkage) * cov
    shrunk[np.diag_indices_from(shrunk)] += shrinkage * np.trace(cov) / len(cov)
    return shrunk


@kernel(inputs=lambda rng: (100 * np.exp(np.cumsum(rng.normal(3e-4, 0.01, (300, 8)), axis=0)),))
def minimum_variance_backtest(prices, lookback=60, rebalance=20, shrinkage=0.1):
    returns = prices[1:] / prices[:-1] - 1
    n_days, n_assets = returns.shape
    pnl = []
    for start in range(lookback, n_days, rebalance):
        cov = shrunk_covariance(returns[start - lookback : start], shrinkage)
        weights = cho_solve(cho_factor(cov), np.ones(n_assets))
        pnl.append(returns[start : start + rebalance] @ (weights / weights.sum()))
    pnl = np.concatenate(pnl)
    wealth = np.cumprod(1 + pnl)
    return {
        "sharpe": np.sqrt(TRADING_DAYS) * pnl.mean() / pnl.std(),
        "max_drawdown": np.max(1 - wealth / np.maximum.accumulate(wealth)),
        "value_at_risk": -np.percentile(pnl, 5),
    }


class Household:
    def __init__(self, income, transition, beta=0.9, r=0.03, crra=2.0, n_assets=40):
        self.income, self.transition = np.asarray(income), np.asarray(transition)
        self.beta, self.r, self.crra = beta, r, crra
        self.grid = np.linspace(0, 4, n_assets) ** 2

    def utility(self, c):
        if self.crra == 1:
            return np.log(c)
        return c ** (1 - self.crra) / (1 - self.crra)

    @kernel(inputs=lambda rng: (Household(rng.uniform(0.5, 1.5, 2), [[0.9, 0.1], [0.2, 0.8]]),))
    def solve_savings(self, tol=1e-6, max_iter=500, verbose=False):
        """Value function iteration."""
        cash = (1 + self.r) * self.grid[:, None] + self.income
        consumption = cash[..., None] - self.grid
        reward = np.full(consumption.shape, -np.inf)
        feasible = consumption > 0
        reward[feasible] = self.utility(consumption[feasible])
        value = np.zeros_like(cash)
        for i in range(max_iter):
            candidates = reward + self.beta * np.einsum("yz,az->ya", self.transition, value)
            updated = candidates.max(axis=-1)
            error = np.abs(updated - value).max()
            value = updated
            if verbose and i % 25 == 0:
                print(f"iteration {i:4d}: error {error:.2e}")
            if error < tol:
                break
        return value, self.grid[candidates.argmax(axis=-1)]
