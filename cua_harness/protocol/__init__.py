"""What passes between an agent and the environment: actions, observations, modes and coordinates."""
