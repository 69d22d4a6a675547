"""What the viewport draws, kept up to date as plain data."""
