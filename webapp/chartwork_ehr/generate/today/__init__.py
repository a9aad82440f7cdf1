"""The parts of a clinic's day. Each is a plan that a scene can take from before the background fills it in."""
