"""What the compilers share. Nothing here imports a framework."""
