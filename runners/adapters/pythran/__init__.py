"""Pythran, through the C++ compiler."""
