"""One patient's way through several desks."""
