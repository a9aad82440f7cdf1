"""Days of work that between them use every command."""
