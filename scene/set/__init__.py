"""Reads the set, and keeps the markers and prints that lie in it."""
