#!/bin/bash
exec python "$(dirname "$0")/solve.py" "${CHARTWORK_MCP:-http://{{ service }}:{{ port }}/mcp}" "$(dirname "$0")/calls.json"
