"""What several workflows share: staging, checks and steps of the references."""
