"""One attempt at a task: how it starts, what happens during it and what its agent is told."""
