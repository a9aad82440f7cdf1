"""Tasks for Harbor: the agent's container is bare, a sidecar holds the EHR, and only the verifier holds the checks."""
