"""Joins clips into a walk or a run along a route."""
