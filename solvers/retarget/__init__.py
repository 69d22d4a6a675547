"""Reads animation off any skeleton, and puts it on any character."""
