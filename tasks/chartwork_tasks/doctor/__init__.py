"""The doctors' primary workflows."""
