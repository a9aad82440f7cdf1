"""Sets of tasks: loading them, choosing from them and describing them."""
