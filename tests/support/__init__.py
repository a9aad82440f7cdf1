"""Helpers that tests and benchmarks share. No file here holds a test."""
