"""Spans as a collector on loopback receives them."""

import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from chartwork_grader.runs import RunFolder
from support.common import run
from support.vendor_stand_ins import FINISH, KEY, Compatible, Fault, Raw

TASK = "front_office.check_in.booked_here"


@pytest.fixture
def received(monkeypatch):
    bodies = []

    class Collector(BaseHTTPRequestHandler):
        def do_POST(self):
            bodies.append(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Collector) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", f"http://127.0.0.1:{server.server_port}/v1/traces")
        yield bodies
        server.shutdown()


def test_a_run_gives_nested_spans_with_no_text_from_the_record_or_the_agent(tmp_path, received, monkeypatch):
    replies = [Fault(429), [Raw("search_patients", {"text": "a"}), Raw("CANARY", {"CANARY": 1})], [FINISH]]
    with Compatible(replies) as model:
        monkeypatch.setenv(model.variable, KEY)
        assert run(tmp_path, "openai:my-model", "--base-url", model.url, "--otel", tasks=TASK).exit_code == 0
    batches = [ExportTraceServiceRequest.FromString(body) for body in received]
    spans = [span for batch in batches for its in batch.resource_spans[0].scope_spans for span in its.spans]
    by_id = {span.span_id: span for span in spans}
    parents = {span.span_id: by_id[span.parent_span_id] for span in spans if span.parent_span_id}
    assert Counter((by_id[id].name, parent.name) for id, parent in parents.items()) == {
        ("episode", "run"): 1,
        ("step", "episode"): 3,
        ("chat my-model", "episode"): 3,
    }
    for id, parent in parents.items():
        span = by_id[id]
        assert (
            parent.start_time_unix_nano
            <= span.start_time_unix_nano
            < span.end_time_unix_nano
            <= parent.end_time_unix_nano
        )
    assert sorted(span.name for span in spans if span.status.code == 2) == ["chat my-model", "step"]
    assert {span.name for span in spans if span.kind == span.SPAN_KIND_CLIENT} == {"chat my-model"}
    texts = {one.value.string_value for span in spans for one in span.attributes} - {""}
    ours = {TASK, "front_office.check_in", "front_office", "reception", "act", "api", "failed", "finished"}
    assert texts == ours | {"openai:my-model", "my-model", "openai", "chat", "tool", "search_patients", "finish"}
    patient = RunFolder(tmp_path).episode(TASK, 1).steps()[1].result["rows"][0]["name"]
    assert not any(text.encode() in body for text in ("CANARY", KEY, patient) for body in received)


def test_nothing_is_sent_unless_it_is_asked_for(tmp_path, received):
    assert run(tmp_path, "idle", tasks=TASK).exit_code == 0 and received == []
