"""Layers of neural networks, in float32."""
