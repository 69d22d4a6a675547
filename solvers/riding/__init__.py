"""Beats on ground that moves. Each is solved on a still picture of the set, and then carried along."""
