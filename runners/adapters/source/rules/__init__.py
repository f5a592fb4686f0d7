"""Rules that rewrite a typed function where the compiler would refuse it or depart from NumPy."""
