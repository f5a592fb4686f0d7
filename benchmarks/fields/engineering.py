"""Control, structures and chemistry."""

import itertools
from dataclasses import dataclass

import numpy as np
from numpy.linalg import norm
from scipy import linalg as la
from scipy.spatial.distance import cdist

from pybench import arguments, kernel

GAS_CONSTANT = 8.314462618


def plant(rng):
    A = np.eye(4) + 0.1 * rng.standard_normal((4, 4))
    return A, rng.standard_normal((4, 2)), np.eye(4), 0.1 * np.eye(2), np.logspace(-2, 0.4, 50)


@kernel(inputs=plant)
def regulator_response(A, B, Q, R, omega, horizon=60):
    """The LQR gain, and the closed loop's gain in dB and phase from the first input to the first state."""
    A, B, Q, R = (np.atleast_2d(M) for M in (A, B, Q, R))
    if not np.allclose(Q, Q.T):
        raise ValueError("Q must be symmetric")
    P = Q
    for _ in range(horizon):
        K = np.linalg.inv(R + B.T @ P @ B) @ B.T @ P @ A
        P = Q + A.T @ P @ (A - B @ K)
    identity = np.identity(A.shape[0])
    response = np.array([np.linalg.solve(z * identity - (A - B @ K), B)[0, 0] for z in np.exp(1j * omega)])
    return K, 20 * np.log10(abs(response)), np.degrees(np.unwrap(np.angle(response)))


def bridge(rng):
    nodes = np.array([(i // 2, i % 2) for i in range(20)], dtype=float)
    bars = np.array([(i, j) for i, j in itertools.combinations(range(20), 2) if j - i <= 2])
    loads = np.zeros((20, 2))
    loads[2:-2:2, 1] = -rng.uniform(1e3, 5e3, 8)
    return arguments(nodes, bars, loads, fixed=np.array([0, 1, 37]), area=rng.uniform(1e-3, 2e-3, len(bars)))


@kernel(inputs=bridge)
def solve_truss(nodes, bars, loads, fixed, area, youngs_modulus=210e9):
    """The displacement of each node, and the stress in each bar."""
    n_dof = nodes.size
    stiffness = np.zeros((n_dof, n_dof))
    spans = nodes[bars[:, 1]] - nodes[bars[:, 0]]
    lengths = norm(spans, axis=1)
    cosines = spans / lengths[:, None]
    for e, (a, b) in enumerate(bars):
        k = youngs_modulus * area[e] / lengths[e] * np.outer(cosines[e], cosines[e])
        dofs = [2 * a, 2 * a + 1, 2 * b, 2 * b + 1]
        stiffness[np.ix_(dofs, dofs)] += np.block([[k, -k], [-k, k]])
    free = np.setdiff1d(np.arange(n_dof), fixed)
    u = np.zeros(n_dof)
    u[free] = la.lu_solve(la.lu_factor(stiffness[np.ix_(free, free)]), loads.flatten()[free])
    u = u.reshape(-1, 2)
    return u, youngs_modulus * np.sum((u[bars[:, 1]] - u[bars[:, 0]]) * cosines, axis=1) / lengths


def liquid(rng):
    return arguments(rng.uniform(0, 12, (5, 60, 3)), np.full(3, 12.0), r_max=6.0, n_bins=30)


@kernel(inputs=liquid)
def radial_distribution(trajectory, box, r_max, n_bins=100):
    """g(r) in a periodic box, averaged over the frames."""
    n_frames, n_atoms, _ = trajectory.shape
    if r_max > box.min() / 2:
        raise ValueError(f"r_max = {r_max:.2f} is over half of the box")
    i, j = np.triu_indices(n_atoms, k=1)
    counts = np.zeros(n_bins)
    for frame in trajectory:
        delta = frame[i] - frame[j]
        delta -= box * np.round(delta / box)
        found, edges = np.histogram(norm(delta, axis=-1), bins=n_bins, range=(0.0, r_max))
        counts += found
    shells = 4 / 3 * np.pi * np.diff(edges**3)
    return 0.5 * (edges[1:] + edges[:-1]), counts * np.prod(box) / (shells * n_frames * len(i))


ATOM = np.dtype([("position", "f8", 3), ("electronegativity", "f8"), ("hardness", "f8")])


def molecule(rng):
    atoms = np.zeros(24, dtype=ATOM)
    atoms["position"] = rng.uniform(0, 9, (24, 3))
    atoms["electronegativity"], atoms["hardness"] = rng.uniform(4, 9, 24), rng.uniform(10, 14, 24)
    return arguments(atoms, total_charge=-1.0)


@kernel(inputs=molecule)
def equilibrate_charges(atoms, total_charge=0.0, coulomb=14.4):
    """Partial charges that equalise electronegativity, and the dipole moment."""
    n, xyz, hardness = len(atoms), atoms["position"], atoms["hardness"]
    shielding = 2 * coulomb / (hardness[:, None] + hardness[None, :])
    system = np.ones((n + 1, n + 1))
    system[:n, :n] = coulomb / np.sqrt(cdist(xyz, xyz, "sqeuclidean") + shielding**2)
    system[-1, -1] = 0
    charges = la.solve(system, np.hstack([-atoms["electronegativity"], total_charge]))[:-1]
    return charges, norm(charges @ (xyz - xyz.mean(axis=0, keepdims=True)))


@dataclass
class Reaction:
    reactants: tuple
    products: tuple
    prefactor: float
    activation_energy: float

    def propensity(self, counts, temperature):
        rate = self.prefactor * np.exp(-self.activation_energy / (GAS_CONSTANT * temperature))
        for species in self.reactants:
            rate *= counts[species]
        return rate


def enzyme(rng):
    reactions = [
        Reaction((0, 1), (2,), 5.0, 2e4),
        Reaction((2,), (0, 1), 300.0, 2e4),
        Reaction((2,), (0, 3), 2000.0, 2.2e4),
    ]
    return arguments(reactions, np.array([40, 300, 0, 0]) + rng.integers(0, 5, 4), t_end=20.0, seed=11)


@kernel(inputs=enzyme)
def stochastic_kinetics(reactions, initial, t_end, temperature=298.15, seed=0):
    """Gillespie's direct method. Returns the final counts and the number of events."""
    rng = np.random.default_rng(seed)
    change = np.zeros((len(reactions), len(initial)), dtype=np.int64)
    for row, reaction in enumerate(reactions):
        change[row, list(reaction.reactants)] -= 1
        change[row, list(reaction.products)] += 1
    counts, t, events = initial.copy(), 0.0, 0
    while True:
        cumulative = np.cumsum([reaction.propensity(counts, temperature) for reaction in reactions])
        if cumulative[-1] == 0:
            break
        t += rng.exponential(1 / cumulative[-1])
        if t > t_end:
            break
        counts += change[np.searchsorted(cumulative, rng.random() * cumulative[-1])]
        events += 1
    return counts, events
