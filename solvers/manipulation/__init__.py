"""Reaching for things, carrying them and putting them down."""
