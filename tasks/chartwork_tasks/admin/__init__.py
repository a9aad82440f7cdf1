"""The administrators' primary workflows."""
