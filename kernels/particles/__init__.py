"""Particles that move under the forces of the others."""
