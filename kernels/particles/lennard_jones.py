"""Energy and forces of atoms in a periodic box, with V(r) = 4·(r⁻¹² − r⁻⁶) inside a cut-off."""

import numpy as np

from pybench.kernels.definition import Array, kernel


def inputs(rng: np.random.Generator, SIDE: int) -> tuple[Array, float, float]:
    # A shaken lattice: atoms placed at random would overlap, and one pair would swamp every sum.
    spacing = 1.2
    lattice = spacing * np.indices((SIDE, SIDE, SIDE)).reshape(3, -1).T
    return rng.uniform(-0.1, 0.1, lattice.shape) + np.ascontiguousarray(lattice), spacing * SIDE, 2.0


@kernel(inputs=inputs, sizes={"S": {"SIDE": 4}, "M": {"SIDE": 6}, "L": {"SIDE": 8}})
def lennard_jones(position: Array, box: float, cutoff: float) -> tuple[float, Array]:
    energy = 0.0
    force = np.zeros_like(position)
    for i in range(len(position)):
        for j in range(i):
            offset = position[i] - position[j]
            offset -= box * np.rint(offset / box)
            r_sq = np.dot(offset, offset)
            if r_sq > cutoff**2:
                continue
            inverse6 = 1.0 / r_sq**3
            energy += 4.0 * inverse6 * (inverse6 - 1.0)
            push = 24.0 * inverse6 * (2.0 * inverse6 - 1.0) / r_sq * offset
            force[i] += push
            force[j] -= push
    return energy, force
