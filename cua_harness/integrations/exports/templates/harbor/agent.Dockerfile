# The agent's container. Copy nothing into it: the folder {{ service }} holds the whole record, and the events to come.
FROM python:3.12-slim-bookworm
WORKDIR /app
