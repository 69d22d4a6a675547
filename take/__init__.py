"""The take: its model, its evaluator and its migrations."""
