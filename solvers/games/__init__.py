"""Loops, starts, stops and turns for a game, and the skeleton that an engine plays them on."""
