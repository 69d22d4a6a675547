"""The demo: a shot made with the operators, and its pictures."""
