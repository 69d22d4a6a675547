"""Walking, running and jumping from timed footprints."""
