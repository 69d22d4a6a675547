"""Gets a body over or under what lies across its way, fitted to the measured shape of that."""
