"""The lab's primary workflows."""
