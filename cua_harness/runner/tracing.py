"""OpenTelemetry spans for a run, its episodes, their steps and their model calls.

The runner makes them all from the workers' timings, so a worker needs no route to the collector. They hold names of
ours and numbers, and no text from the record, the agent or an error.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from opentelemetry.context import Context
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import OTELResourceDetector, Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from opentelemetry.trace import SpanKind, StatusCode, set_span_in_context

from chartwork_grader.protocol import Run
from cua_harness.episode.timing import Attributes, Timing
from cua_harness.runner.playing import PlayedEpisode

_QUEUED_SPANS = 65_536
_OF_A_RESULT = {"task", "workflow", "area", "role", "kind", "attempt", "status", "safety", "actions", "ended", "cost"}


@contextmanager
def tracing(run: Run) -> Iterator[Callable[[PlayedEpisode], None]]:
    """The provider is private. Were it the global one, libraries would add spans of their own, with prompts in them."""
    resource = Resource.create({"service.name": "chartwork"}).merge(OTELResourceDetector().detect())
    provider = TracerProvider(resource=resource, shutdown_on_exit=False)
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(), max_queue_size=_QUEUED_SPANS))
    tracer, planned = provider.get_tracer("chartwork"), run.protocol
    about: Attributes = {
        "agent": run.entrant.agent,
        "mode": planned.mode,
        "tasks": len(planned.tasks),
        "attempts": planned.attempts,
    }
    root = tracer.start_span("run", Context(), attributes={f"chartwork.{key}": value for key, value in about.items()})

    def emit(timing: Timing, parent: Context) -> Context:
        kind = SpanKind.CLIENT if "gen_ai.operation.name" in timing.attributes else SpanKind.INTERNAL
        span = tracer.start_span(timing.name, parent, kind, attributes=timing.attributes, start_time=timing.start)
        if timing.failed:
            span.set_status(StatusCode.ERROR)
        span.end(timing.end)
        return set_span_in_context(span)

    def on_played(played: PlayedEpisode) -> None:
        facts = played.result.model_dump(include=_OF_A_RESULT, exclude_none=True)
        attributes = {f"chartwork.{key}": value for key, value in facts.items()}
        whole = Timing("episode", *played.period, attributes, failed=not played.result.graded)
        episode = emit(whole, set_span_in_context(root))
        for timing in played.timings:
            emit(timing, episode)

    try:
        yield on_played
    finally:
        root.end()
        provider.shutdown()
