"""Toolchain, builds, sampling and log densities: the only layer that talks to Stan."""
