"""The beats as bars in the Timeline."""
