"""From a bare skeleton and its skin to a body that the solvers can move."""
