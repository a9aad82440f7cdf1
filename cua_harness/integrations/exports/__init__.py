"""Tasks and runs in formats that other tools read."""
