"""Says why: a build's stages, a call's regions, and the state of the machine."""
