"""From a body's motion to the values of its controls."""
