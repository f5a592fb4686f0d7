"""PyTorch: Dynamo traces the NumPy code itself, so this package has no library of its own."""
