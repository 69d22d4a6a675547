"""One file to each kind of pass."""
