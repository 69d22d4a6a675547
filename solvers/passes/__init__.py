"""One solver to each kind of pass."""
