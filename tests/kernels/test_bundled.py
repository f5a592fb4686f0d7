"""The bundled kernels are well formed, and each computes the mathematics that it names."""

import functools
import itertools
import re
import zlib

import numpy as np
import pytest
from scipy import cluster, fft, integrate, linalg, ndimage, optimize, signal, sparse, spatial, special, stats
from scipy.sparse import csgraph

from pybench.kernels.catalog import bundled_files
from pybench.runners.measure.arguments import Snapshot
from pybench.runners.measure.evidence import require_evidence, weaknesses
from pybench.runners.measure.validation import run_reference
from pybench.runners.worker.user_files import import_file, kernels_in

FILES = bundled_files()
every_kernel = pytest.mark.parametrize("name", FILES)


def module(name):
    return import_file(FILES[name])


def definition(name):
    return kernels_in(module(name))[name]


def inputs(name, **params):
    """The arguments at size S, but for `params`."""
    kernel = definition(name)
    return kernel.inputs(np.random.default_rng(0), **{**kernel.sizes["S"], **params})


def call(name, *args):
    """The kernel's result and its arguments afterwards. The caller's arrays are left alone."""
    copies = Snapshot(args).fresh()
    return definition(name).function(*copies), copies


def result(name, *args):
    return call(name, *args)[0]


def after(name, *args):
    return call(name, *args)[1]


def assert_close(actual, expected, tolerance=1e-10):
    np.testing.assert_allclose(actual, expected, rtol=tolerance, atol=tolerance)


# Form


@every_kernel
def test_a_file_holds_one_kernel_named_after_it(name):
    assert list(kernels_in(module(name))) == [name]
    assert module(name).__doc__.strip()


def test_no_two_families_use_the_same_name():
    families = {file.parent for file in FILES.values()}
    assert sum(len(list(family.glob("[!_]*.py"))) for family in families) == len(FILES)


@every_kernel
def test_presets_grow_from_s_through_m_to_l(name):
    sizes = definition(name).sizes
    assert list(sizes) == ["S", "M", "L"]
    for smaller, larger in itertools.pairwise(sizes.values()):
        assert smaller.keys() == larger.keys()
        assert smaller != larger
        assert all(smaller[param] <= larger[param] for param in smaller)


@every_kernel
def test_doing_nothing_would_not_pass_the_check(name):
    reference = run_reference(definition(name).function, Snapshot(inputs(name)))
    require_evidence(reference)
    assert weaknesses(reference, None) == []


@every_kernel
def test_tolerances_are_the_default_ones(name):
    assert (definition(name).rtol, definition(name).atol) == (None, None)


@every_kernel
def test_no_framework_is_named_outside_a_link(name):
    text = re.sub(r"https://\S+", "", FILES[name].read_text(encoding="utf-8"))
    assert not re.search(r"jax|xla|numba|pythran|dace", text, re.IGNORECASE)


@pytest.mark.parametrize("name", ["affine", "attention", "conv2d", "layer_norm", "mlp", "softmax"])
def test_network_layers_stay_in_float32(name):
    assert result(name, *inputs(name)).dtype == np.float32


# Basics


def test_gather_weights_each_slice_by_the_total_of_its_weights():
    weights, table, index = inputs("gather", N=4)
    assert table.shape == (4, 100, 100)
    assert index.tolist() == [0, 1, 2, 3] * 4
    assert_close(result("gather", weights, table, index), np.tensordot(np.bincount(index, weights), table, 1))


def test_twomaps_doubles_the_sine():
    assert_close(result("twomaps", np.pi * np.array([[0, 1 / 6], [1 / 2, -1 / 2]])), [[0, 1], [2, -2]])


def test_affine_adds_the_bias_to_each_row_of_the_product():
    w, x, b = inputs("affine", N=32)
    assert_close(result("affine", w, x, b), linalg.blas.sgemm(1, w, x, 1, np.tile(b, (32, 1))), 1e-5)


# Linear algebra


def test_gemm_agrees_with_blas():
    args = inputs("gemm")
    assert_close(after("gemm", *args)[-1], linalg.blas.dgemm(*args))


def test_gram_update_agrees_with_blas_and_spares_the_upper_triangle():
    alpha, A, C = inputs("gram_update")
    assert_close(after("gram_update", alpha, A, C)[-1], linalg.blas.dsyrk(alpha, A, 1.0, C, lower=True))


def test_lu_swaps_rows_and_agrees_with_lapack():
    (A,) = inputs("lu")
    order, (packed,) = call("lu", A)
    assert order.tolist() != sorted(order)
    assert_close(packed, linalg.lu_factor(A)[0])
    assert_close((np.tril(packed, -1) + np.eye(len(A))) @ np.triu(packed), A[order])


@pytest.mark.parametrize("name", ["cholesky", "cholesky_columns"])
def test_cholesky_factors_agree_with_lapack(name):
    (A,) = inputs(name)
    assert_close(result(name, A), np.linalg.cholesky(A))


def test_householder_qr_agrees_with_lapack():
    (A,) = inputs("householder_qr")
    assert_close(result("householder_qr", A), np.linalg.qr(A, mode="r"))


def test_triangular_solve_agrees_with_lapack():
    LU, b = inputs("triangular_solve")
    assert_close(result("triangular_solve", LU, b), linalg.lu_solve((LU, np.arange(len(b))), b))


def test_conjugate_gradient_agrees_with_a_direct_solve():
    A, b, tolerance = inputs("conjugate_gradient")
    assert_close(result("conjugate_gradient", A, b, tolerance), np.linalg.solve(A, b))


def test_spmv_agrees_with_a_sparse_array_that_has_empty_rows():
    row_start, col, val, x = inputs("spmv")
    assert 0 in np.diff(row_start)
    matrix = sparse.csr_array((val, col, row_start), shape=(x.size, x.size))
    assert_close(result("spmv", row_start, col, val, x), matrix @ x)


def test_pagerank_reaches_the_stationary_distribution():
    source, target, pages, damping, steps = inputs("pagerank", N=40, LINKS=80, TSTEPS=200)
    links = sparse.coo_array((np.ones(source.size), (target, source)), shape=(pages, pages)).toarray()
    links[:, links.sum(axis=0) == 0] = 1
    walk = damping * links / links.sum(axis=0)
    expected = np.linalg.solve(np.eye(pages) - walk, np.full(pages, (1 - damping) / pages))
    assert_close(result("pagerank", source, target, pages, damping, steps), expected)


# Stencils, fluids and particles


def test_jacobi1d_converges_to_the_solution_of_poissons_equation():
    steps, u, f, h = inputs("jacobi1d", TSTEPS=1000, N=10)
    solution = after("jacobi1d", steps, u, f, h)[1]
    assert_close(-np.diff(solution, 2) / h**2, f[1:-1])


def test_jacobi2d_damps_a_sine_mode_by_its_eigenvalue():
    angles = np.linspace(0, np.pi, 17)
    mode = np.outer(np.sin(angles), np.sin(3 * angles))
    eigenvalue = (np.cos(angles[1]) + np.cos(3 * angles[1])) / 2
    assert_close(result("jacobi2d", 7, mode), eigenvalue**7 * mode)


def test_a_gauss_seidel_sweep_solves_with_the_lower_triangle():
    _, interior, f, h = inputs("gauss_seidel", N=6)
    along_one_axis = linalg.toeplitz([2, -1, 0, 0, 0, 0])
    A = np.kron(along_one_axis, np.eye(6)) + np.kron(np.eye(6), along_one_axis)
    expected = np.linalg.solve(np.tril(A), h**2 * f.ravel() - np.triu(A, 1) @ interior.ravel())
    swept = after("gauss_seidel", 1, np.pad(interior, 1), np.pad(f, 1), h)[1]
    assert_close(swept, np.pad(expected.reshape(6, 6), 1))


def test_fdtd2d_obeys_the_wave_equation_and_adds_its_source():
    *fields, _ = inputs("fdtd2d")
    first, second, third = (after("fdtd2d", *fields, np.zeros(steps))[0] for steps in (1, 2, 3))
    curvature = module("fdtd2d").COURANT ** 2 * ndimage.laplace(second)
    assert_close((first - 2 * second + third)[1:-1, 1:-1], curvature[1:-1, 1:-1])
    driven = after("fdtd2d", *fields, np.ones(1))[0]
    assert_close(driven - first, signal.unit_impulse(first.shape, "mid"))


def test_adi_damps_each_sine_mode_by_its_amplification_factor():
    steps, u, r = inputs("adi")
    eigenvalues = 2 * np.cos(np.pi * np.arange(1, len(u) + 1) / (len(u) + 1)) - 2
    factors = ((1 + r * eigenvalues) / (1 - r * eigenvalues)) ** steps
    expected = fft.idstn(np.outer(factors, factors) * fft.dstn(u, type=1), type=1)
    assert_close(after("adi", steps, u, r)[1], expected)


def test_lid_cavity_settles_into_the_known_vortex():
    # At Reynolds number 100 the stream function is least, about −0.103, near x = 0.62 and y = 0.74.
    n, still = 33, np.zeros((33, 33))
    psi = after("lid_cavity", 1500, 5, still, still.copy(), 0.01, 1 / (n - 1), 0.01)[3]
    y, x = np.unravel_index(psi.argmin(), psi.shape)
    assert psi.min() == pytest.approx(-0.103, rel=0.05)
    assert (x / (n - 1), y / (n - 1)) == pytest.approx((0.62, 0.74), abs=1 / (n - 1))


def test_lattice_boltzmann_conserves_mass_and_momentum():
    steps, f, tau = inputs("lattice_boltzmann")
    lattice = module("lattice_boltzmann")
    moments = np.array([np.ones(9), lattice.CX, lattice.CY])
    later = after("lattice_boltzmann", steps, f, tau)[1]
    assert_close(moments @ later.sum(axis=(1, 2)), moments @ f.sum(axis=(1, 2)))


def test_lattice_boltzmann_damps_a_shear_wave_by_its_viscosity():
    lattice, n, steps, tau = module("lattice_boltzmann"), 48, 200, 0.8
    k = 2 * np.pi / n
    uy = 1e-4 * np.sin(k * np.arange(n))[:, None]
    f = lattice.WEIGHTS[:, None, None] * (1 + 3 * lattice.CY[:, None, None] * uy)
    later = np.tensordot(lattice.CY, after("lattice_boltzmann", steps, f, tau)[1], 1)
    viscosity = (tau - 0.5) / 3
    assert later.max() / uy.max() == pytest.approx(np.exp(-viscosity * k**2 * steps), rel=0.01)


def test_nbody_follows_newtons_law():
    _, position, velocity, mass, _ = inputs("nbody", N=5)

    def rates(_, state):
        r, v = state.reshape(2, -1, 3)
        softened = np.hypot(spatial.distance.cdist(r, r), module("nbody").SOFTENING)
        coupling = mass / softened**3
        return np.ravel([v, coupling @ r - coupling.sum(axis=1)[:, None] * r])

    exact = integrate.solve_ivp(rates, (0, 0.5), np.ravel([position, velocity]), rtol=1e-10, atol=1e-10)
    assert_close(np.ravel(after("nbody", 500, position, velocity, mass, 0.001)[1:3]), exact.y[:, -1], 1e-5)


def test_lennard_jones_force_is_minus_the_gradient_of_its_energy():
    position, box, cutoff = inputs("lennard_jones")

    def potential(points):
        tree = spatial.KDTree(points % box, boxsize=box)
        r = tree.sparse_distance_matrix(tree, cutoff, output_type="ndarray")["v"]
        return 2 * np.sum(r[r > 0] ** -12 - r[r > 0] ** -6)  # each pair is listed twice

    energy, force = result("lennard_jones", position, box, cutoff)
    nudge = 1e-7 * np.random.default_rng(1).normal(size=position.shape)
    assert_close(energy, potential(position))
    drop = (potential(position - nudge) - potential(position + nudge)) / 2
    assert np.vdot(force, nudge) == pytest.approx(drop, rel=1e-5)


# Statistics


def test_covariance_agrees_with_numpy():
    (samples,) = inputs("covariance")
    assert_close(result("covariance", samples), (np.cov(samples.T), np.corrcoef(samples.T)))


def test_binned_mean_agrees_with_scipy():
    x, y, bins = inputs("binned_mean")
    expected = [stats.binned_statistic(x, y, kind, bins, (-1, 1)).statistic for kind in ("count", "mean")]
    assert_close(result("binned_mean", x, y, bins), expected)


def test_equalise_scales_each_pixels_rank():
    (image,) = inputs("equalise", N=50)
    ranks = stats.rankdata(image, method="max").reshape(image.shape)
    np.testing.assert_array_equal(result("equalise", image), 255 * ranks // image.size)


def test_sigma_clip_converges_to_scipys_answer():
    values, k, _ = inputs("sigma_clip")
    kept = stats.sigmaclip(values, k, k).clipped
    assert_close(result("sigma_clip", values, k, 30), (kept.mean(), kept.std(), kept.size))


# Dynamic programming and graphs


@pytest.mark.parametrize(
    ("a", "b", "distance"), [(b"kitten", b"sitting", 3), (b"intention", b"execution", 5), (b"", b"abc", 3)]
)
def test_edit_distance_gives_the_textbook_values(a, b, distance):
    assert result("edit_distance", np.frombuffer(a, np.uint8), np.frombuffer(b, np.uint8))[-1, -1] == distance


def test_knapsack_agrees_with_an_integer_program():
    weights, values, capacity = inputs("knapsack", N=20, CAPACITY=200)
    fits = optimize.LinearConstraint(weights, ub=capacity)
    best = optimize.milp(-values, constraints=fits, integrality=1, bounds=(0, 1), options={"mip_rel_gap": 0})
    assert result("knapsack", weights, values, capacity)[-1] == pytest.approx(-best.fun)


def test_viterbi_finds_the_best_of_all_paths():
    start, transition, likelihood = inputs("viterbi", T=6, STATES=3)
    paths = np.array(list(itertools.product(range(3), repeat=6)))
    moves = transition[paths[:, :-1], paths[:, 1:]].sum(axis=1)
    scores = start[paths[:, 0]] + moves + likelihood[np.arange(6), paths].sum(axis=1)
    path, score = result("viterbi", start, transition, likelihood)
    assert path.tolist() == paths[scores.argmax()].tolist()
    assert_close(score, scores.max())


def test_floyd_warshall_agrees_with_scipy():
    (length,) = inputs("floyd_warshall")
    assert_close(after("floyd_warshall", length)[0], csgraph.dijkstra(length))


def test_dijkstra_agrees_with_scipy():
    length, source = inputs("dijkstra")
    distance, parent = csgraph.dijkstra(length, indices=source, return_predecessors=True)
    assert_close(result("dijkstra", length, source), (distance, np.maximum(parent, -1)))


def test_bellman_ford_agrees_with_scipy():
    tail, head, length, nodes = inputs("bellman_ford")
    dense = np.full((nodes, nodes), np.inf)
    np.minimum.at(dense, (tail, head), length)
    assert_close(result("bellman_ford", tail, head, length, nodes), csgraph.dijkstra(dense, indices=0))


# Signals and checksums


def test_fft_agrees_with_numpy():
    (x,) = inputs("fft")
    assert_close(result("fft", x), np.fft.fft(x))


def test_biquad_agrees_with_scipy():
    args = inputs("biquad")
    assert_close(result("biquad", *args), signal.lfilter(*args))


def test_crc32_agrees_with_zlib():
    (message,) = inputs("crc32")
    assert result("crc32", message) == zlib.crc32(message)


@pytest.mark.parametrize(("key", "expected"), [(b"a", 0xE40C292C), (b"foobar", 0xBF9CF968)])
def test_fnv1a_gives_the_known_hashes(key, expected):
    assert result("fnv1a", np.frombuffer(key, np.uint8)[None]).tolist() == [expected]


# Neural networks


def test_softmax_agrees_with_scipy_on_logits_that_would_overflow():
    logits = inputs("softmax")[0] + 200
    np.testing.assert_allclose(result("softmax", logits), special.softmax(logits.astype(float), -1), 1e-5)


def test_conv2d_agrees_with_a_correlation():
    images, filters, bias = inputs("conv2d", BATCH=2, N=9)
    maps = [signal.correlate(images, taps[None], "valid") for taps in np.moveaxis(filters, -1, 0)]
    assert_close(result("conv2d", images, filters, bias), np.concatenate(maps, axis=-1) + bias, 1e-5)


def test_mlp_can_compute_exclusive_or():
    x = np.array([[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]])
    count = np.ones((2, 2)), np.array([0.0, -1.0])
    exactly_one = np.array([[2.0], [-4.0]]), np.array([-1.0])
    rescale = np.array([[3.0]]), np.array([-1.0])
    assert result("mlp", x, *count, *exactly_one, *rescale).ravel().tolist() == [-1, 2, 2, -1]


def test_layer_norm_scales_and_shifts_the_z_scores():
    x, gamma, beta = inputs("layer_norm")
    assert_close(result("layer_norm", x, gamma, beta), gamma * stats.zscore(x, axis=1) + beta, 1e-3)


# Reported


def test_escape_masked_counts_the_steps_of_known_orbits():
    survived, orbit = result("escape_masked", np.array([[0, -1, 1j], [1, 0.5, 3]]), 20, 2.0)
    assert survived.tolist() == [[20, 20, 20], [2, 5, 1]]
    assert orbit[0].tolist() == [0, 0, -1 + 1j]


def test_inversion_tail_agrees_with_the_generating_function():
    items, most = inputs("inversion_tail")
    chances = functools.reduce(np.convolve, (np.full(size, 1 / size) for size in range(1, items + 1)))
    assert_close(result("inversion_tail", items, most), chances[: most + 1].sum())


def test_limit_magnitude_caps_the_modulus_and_keeps_the_phase():
    samples, ceiling = inputs("limit_magnitude")
    assert 0 in samples
    expected = np.minimum(np.abs(samples), ceiling) * np.exp(1j * np.angle(samples))
    assert_close(result("limit_magnitude", samples, ceiling), expected)


def test_pair_counts_agrees_with_a_tree_search():
    left, left_w, right, right_w, limits_sq = args = inputs("pair_counts")
    radii, weights = np.sqrt(limits_sq), (left_w, right_w)
    expected = spatial.KDTree(left).count_neighbors(spatial.KDTree(right), radii, weights=weights)
    assert_close(result("pair_counts", *args), expected)


def test_weave_planes_is_a_transpose():
    planar, woven = inputs("weave_planes")
    np.testing.assert_array_equal(after("weave_planes", planar, woven)[1], planar.reshape(2, -1).T.ravel())


# Finance, dynamics, images and others


def test_black_scholes_agrees_with_the_exact_normal_distribution():
    spot, strike, years, rate, sigma = args = inputs("black_scholes", N=100)
    spread = sigma * np.sqrt(years)
    d2 = (np.log(spot / strike) + rate * years) / spread - spread / 2
    put = strike * np.exp(-rate * years) * stats.norm.cdf(-d2) - spot * stats.norm.cdf(-d2 - spread)
    assert_close(result("black_scholes", *args)[1], put, 1e-5)


def test_kmeans_agrees_with_scipy():
    points, centres, rounds = args = inputs("kmeans")
    assert_close(after("kmeans", *args)[1], cluster.vq.kmeans2(points, centres, rounds, minit="matrix")[0])


def test_game_of_life_moves_a_glider_across_the_edge():
    board = np.zeros((6, 6), np.uint8)
    board[3:, 3:] = [[0, 1, 0], [0, 0, 1], [1, 1, 1]]
    np.testing.assert_array_equal(result("game_of_life", board, 4), np.roll(board, (1, 1), (0, 1)))


def test_kalman_filter_finds_a_constant_velocity():
    positions = np.outer(0.1 * np.arange(400), [2.0, -1.0])
    assert_close(result("kalman_filter", positions, 0.1, 0.5)[0][-1], [*positions[-1], 2, -1], 1e-6)


def test_lorenz_rk4_agrees_with_an_adaptive_solver():
    def slope(_, p):
        return 10 * (p[1] - p[0]), p[0] * (28 - p[2]) - p[1], p[0] * p[1] - 8 / 3 * p[2]

    expected = integrate.solve_ivp(slope, (0, 1), [1, 2, 3], rtol=1e-10, atol=1e-10).y[:, -1:]
    assert_close(result("lorenz_rk4", np.array([[1.0], [2], [3]]), 1.0, 1 / 512), expected, 1e-6)


def test_prime_sieve_counts_the_primes_and_twins_below_a_thousand():
    twins, (is_prime,) = call("prime_sieve", *inputs("prime_sieve", N=1_000))
    assert (is_prime.sum(), twins) == (168, 35)


def test_attention_agrees_with_one_head_and_token_at_a_time():
    tokens, weights, heads = args = inputs("attention", T=5, D=8)
    q, k, v = (tokens @ weights).reshape(5, 3, heads, 2).transpose(1, 2, 0, 3)
    rows = [
        [special.softmax(k[h, : t + 1] @ q[h, t] / 2**0.5) @ v[h, : t + 1] for h in range(heads)]
        for t in range(5)
    ]
    assert_close(result("attention", *args), np.reshape(rows, (5, 8)), 1e-5)


def test_drawdown_measures_from_the_highest_earlier_price():
    worst, at_risk, ranking = result("drawdown", np.array([[1.0, 2, 4, 8], [4, 8, 2, 6]]))
    assert_close([*worst, at_risk[0]], [0, 0.75, -np.log(2)])
    assert ranking.tolist() == [1, 0]


def test_particle_in_cell_oscillates_at_the_plasma_frequency():
    even = (np.arange(4_096) + 0.5) / 4_096
    wave = 1e-3 * np.sin(2 * np.pi * even)
    _, velocity, *_ = after("particle_in_cell", even.copy(), wave, 64, np.pi / 200, 200)
    assert_close(velocity / 1e-3, -wave / 1e-3, 0.02)


def test_rotate_image_agrees_with_scipy():
    image, degrees = inputs("rotate_image", N=20)
    expected = ndimage.rotate(image, degrees, reshape=False, order=1, mode="nearest")
    assert_close(result("rotate_image", image, degrees), expected)


def test_copy_number_posterior_agrees_with_a_sum_over_all_paths():
    depth, model = inputs("copy_number_posterior", N=4)
    steps, weights = np.where(np.eye(3), model.stay, (1 - model.stay) / 2), np.zeros((4, 3))
    for path in map(list, itertools.product(range(3), repeat=4)):
        prior = model.start[path[0]] * steps[path[:-1], path[1:]].prod()
        weights[range(4), path] += prior * stats.poisson.pmf(depth, model.means[path]).prod()
    posterior, log_likelihood = result("copy_number_posterior", depth, model)
    assert_close(
        [*posterior.ravel(), log_likelihood],
        [*(weights / weights[0].sum()).ravel(), np.log(weights[0].sum())],
    )


def test_firing_rates_rise_with_excitation():
    cells, weights, rng, steps = inputs("firing_rates")
    inhibited, excited = (result("firing_rates", cells, sign * abs(weights), rng, steps) for sign in (-1, 1))
    assert 0 < inhibited.mean() < excited.mean() < 1000 / cells.refractory


def test_track_target_finds_the_true_velocity():
    _, belief = result("track_target", *inputs("track_target"))
    np.testing.assert_allclose(belief.mean[2:], [2, -0.5], atol=0.3)
