"""Forces between every pair of particles."""
