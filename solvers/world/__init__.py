"""The set as plain data over time, and the queries on it."""
