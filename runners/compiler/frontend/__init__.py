"""What the compilers share: a kernel collected into one self-contained module."""
