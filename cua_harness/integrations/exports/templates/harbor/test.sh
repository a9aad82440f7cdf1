#!/bin/bash
exec python -m cua_harness.integrations.exports.harbor.verifier "$(dirname "$0")" \
  "${CHARTWORK_STATE:-{{ state }}}" "${CHARTWORK_REWARDS:-/logs/verifier}"
