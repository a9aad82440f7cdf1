"""The pharmacy's primary workflows."""
