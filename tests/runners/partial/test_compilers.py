"""`F:partial` with the real compilers, from the command line."""

import re

from cli_support import pybench, rows, runs, write_kernels

COMPILERS = ("jax", "numba", "pythran", "dace")


def test_every_compiler_takes_the_function_that_a_solver_calls(tmp_path):
    write_kernels(
        tmp_path / "k.py",
        """
        from scipy.integrate import solve_ivp

        @kernel(inputs=lambda rng: (rng.random(6), np.zeros(1)))
        def cool(start, calls):
            def rate(t, u, rows):
                calls[0] += 1
                return -t * u * u.reshape(rows, -1)[0, 0]

            return [solve_ivp(rate, (0, 1), start, args=(rows,)).y[:, -1] for rows in (2, 3)]
        """,
    )
    frameworks = ",".join(f"{name}:partial" for name in COMPILERS)
    said = pybench(tmp_path, "run", "-k", "k.py", "-f", frameworks, "--quick", "--no-plots", "--threads", "1")
    assert [row["status"] for row in rows(*runs(tmp_path))] == ["ok"] * 4
    pybench(tmp_path, "report", "results", "--output", "report.md")
    for name in COMPILERS:
        line = rf"{name}:partial\\?\): compiled only rate, .+ of NumPy"
        assert re.search(line, said) and re.search(line, (tmp_path / "report.md").read_text())
