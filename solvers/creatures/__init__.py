"""Bodies that carry their trunk level, on any number of legs."""
