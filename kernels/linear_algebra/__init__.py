"""Dense products, factorisations and solvers."""
