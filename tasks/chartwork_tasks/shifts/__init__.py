"""A stretch of one desk's work."""
