"""What can be learnt from a syntax tree without changing it. Every back end asks the same ones."""
