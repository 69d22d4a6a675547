"""Writes keys, actions and strips."""
