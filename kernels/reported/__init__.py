"""Kernels after public reports of code that a compiler refused, ran slowly or got wrong."""
