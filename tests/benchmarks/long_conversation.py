"""Plays one very long episode through a vendor's SDK and a stand-in, and prints how its requests kept to the budget."""

import argparse
import json
import tempfile
from pathlib import Path
from random import Random

from support.common import lines
from support.model_runs import play_against
from support.vendor_stand_ins import Anthropic, Raw, strings_in, unmarked

READS = ["list_staff", "list_branches", "search_handbook", "list_messages", "list_leave", "get_roster", "get_queue"]
PAGES = ["/patients", "/queue", "/appointments", "/messages", "/handbook", "/stock", "/staff"]


def wander(mode, chance):
    if mode == "api":
        return Raw(chance.choice(READS), {})
    if mode == "dom":
        return {"type": "goto", "path": chance.choice(PAGES)}
    return {"type": "click", "x": 64, "y": chance.randrange(70, 330)}


def count_as_a_vendor_might(body):
    """A token for 3.3 bytes of JSON, and for 750 pixels."""
    pictures = sum(text.startswith("iVBORw0KGgo") for text in strings_in(body))
    sizes = (len(text) for text in strings_in(body) if text.startswith("iVBORw0KGgo"))
    return round((len(json.dumps(body, ensure_ascii=False)) - sum(sizes)) / 3.3 + pictures * 1280 * 800 / 750)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mode", default="api")
    parser.add_argument("--actions", type=int, default=3000)
    parser.add_argument("--context", type=int, default=32_000)
    given, chance = parser.parse_args(), Random(1)
    sizes = []

    def measure(server):
        sizes.append(count_as_a_vendor_might(server.bodies[-1]))
        server.bodies[-1] = unmarked(server.bodies[-1])

    script = [[wander(given.mode, chance)] for _ in range(given.actions - 1)]
    with tempfile.TemporaryDirectory() as folder, Anthropic(script, measure) as server:
        server.count = count_as_a_vendor_might
        server.notes = lambda body: "I have read the lists, and nothing is changed yet. " * 40
        options = ["--max-actions", given.actions, "--max-seconds", 100_000, "--agent-arg", f"context={given.context}"]
        play_against(
            out := Path(folder, "run"), server, *options, mode=given.mode, tasks="clinical.close_visit.revised"
        )
        (line,) = lines(out)
    extending = server.extensions()
    print(f"{given.mode}: {line['actions']:,} actions, ended {line['ended']}, in {len(sizes):,} requests")
    print(f"The largest had {max(sizes):,} tokens, and {sum(extending) / len(extending):.1%} extended the one before.")


if __name__ == "__main__":
    main()
