"""How a body does everyday things with the set."""
