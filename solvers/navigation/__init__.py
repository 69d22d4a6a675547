"""Where a body can walk, and its shortest way there."""
