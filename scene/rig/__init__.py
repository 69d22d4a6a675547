"""Reads armatures: their bones, their skin and what they play."""
