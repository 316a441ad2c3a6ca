"""Nothing is lost of logs that are put together from the known shapes, one at a time and at random."""

import pytest

from scripts.audit.logs import audit, walk_of
from tests.audit.claude_shapes import ClaudeShapes
from tests.audit.codex_shapes import CodexShapes, PaginatedCodexShapes
from tests.audit.pi_shapes import PiShapes
from tests.audit.words import Words

WRITERS = {"pi": PiShapes, "claude": ClaudeShapes, "codex": CodexShapes, "paginated": PaginatedCodexShapes}
EACH_SHAPE = [(agent, shape) for agent, writer in WRITERS.items() for shape in writer.SHAPES]
SEEDS = 25
SHAPES_IN_A_LOG = 12


def check(folder, agent, shapes, words):
    writer = WRITERS[agent](folder, words)
    for shape in ["plain_turn", *shapes]:
        getattr(writer, shape)()
    paths = writer.save()

    # A walk that overlooked a text would let its loss pass.
    walked = {text.words.strip().removeprefix("/ship ") for path in paths for text in walk_of(path).texts}
    assert walked == set(words.said)

    findings = [str(finding) for path in paths for finding in audit(path).findings]
    assert not findings, "\n".join([f"shapes: {' '.join(shapes)}", *findings])


@pytest.mark.parametrize(("agent", "shape"), EACH_SHAPE)
def test_a_shape_loses_nothing(tmp_path, agent, shape):
    check(tmp_path, agent, [shape, "plain_turn"], Words(seed=0))


@pytest.mark.parametrize("agent", WRITERS)
def test_shapes_in_any_order_lose_nothing(tmp_path, agent):
    for seed in range(SEEDS):
        words = Words(seed)
        shapes = words.rng.choices(WRITERS[agent].SHAPES, k=SHAPES_IN_A_LOG)
        check(tmp_path / f"seed-{seed}", agent, shapes, words)
