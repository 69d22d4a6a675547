"""Sampling-based control of a simulated body."""
