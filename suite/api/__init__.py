"""The Python API. The `pybench` package exports its public names; docs/python-api.md describes them."""
