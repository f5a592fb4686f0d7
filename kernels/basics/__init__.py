"""The smallest kernels that tell the frameworks apart."""
