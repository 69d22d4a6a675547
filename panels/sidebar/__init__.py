"""The Footwork tab."""
