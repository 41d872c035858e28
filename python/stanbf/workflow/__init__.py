"""Whole jobs built from the analyses: the demo, new projects, checks in CI, and calibration."""
