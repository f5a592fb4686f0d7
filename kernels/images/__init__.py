"""Pictures and boards of cells."""
