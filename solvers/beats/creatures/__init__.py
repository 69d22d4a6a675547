"""The beats of a creature."""
