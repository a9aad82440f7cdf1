"""The front desk's primary workflows."""
