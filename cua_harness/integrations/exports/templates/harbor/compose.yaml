services:
  main:
    depends_on:
      {{ service }}:
        condition: service_healthy
  {{ service }}:
    build:
      context: ./{{ service }}
    environment:
      CHARTWORK_HOST: 0.0.0.0
    # Or Harbor, when it restricts the agent's network, would put this service behind the same filter.
    networks: [default]
    healthcheck:
      test: ["CMD", "python", "-c", "import socket; socket.create_connection(('127.0.0.1', {{ port }}), 2)"]
      interval: 2s
      retries: 60
