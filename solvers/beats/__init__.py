"""One solver to each kind of beat, and what they share."""
