#!/bin/bash
exec python -m cua_harness.integrations.exports.harbor.sidecar "$(dirname "$0")" {{ mode }} \
  "${CHARTWORK_STATE:-{{ state }}}" "${CHARTWORK_HOST:-127.0.0.1}" "${CHARTWORK_PORT:-{{ port }}}"
