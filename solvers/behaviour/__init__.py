"""Behaviour planning: which things a body does, and when, to get to a goal."""
