"""A small file is decoded with json, and a large one with msgspec. Both must read the same."""

import random

import pytest

from pi_lsp.formats.decode import MSGSPEC_MIN_BYTES, decode_record, decoder_for, encode_record
from pi_lsp.formats.pi.format import PiFormat
from tests.support.build import random_session, records, spoil


@pytest.mark.parametrize(
    ("raw", "record"),
    [
        (b' {"a":1}\r', {"a": 1}),
        (b'{"a":"\\ud83d"}', {"a": "\ud83d"}),
        (b'{"a":%d}' % 10**30, {"a": 10**30}),
        (b'{"a":1,"a":2}', {"a": 2}),
        *((raw, None) for raw in (b'{"a":NaN}', b'{"a":"\xff"}', b'{"a":"\t"}', b"[1]", b"{}{}", b'{"a":', b"")),
    ],
)
def test_what_is_a_record(raw, record):
    fast = decoder_for(dict, MSGSPEC_MIN_BYTES)
    assert fast is not decode_record
    assert fast(raw) == decode_record(raw) == record


@pytest.mark.parametrize("seed", range(5))
def test_a_skeleton_needs_no_field_that_its_decoder_leaves_out(seed, tmp_path):
    build, rng, pi = random_session(seed), random.Random(seed), PiFormat()
    head = build.session().head

    def facts(record):
        entry = pi.entry_of(head, record, 0, None, 1, 0, 0)
        return [getattr(entry, name) for name in entry.__slots__] or entry

    for record in records(build.save(tmp_path / "s.jsonl"))[1:]:
        for raw in (encode_record(record), encode_record(spoil(record, rng, 2))):
            assert facts(decoder_for(pi.skeleton_fields, MSGSPEC_MIN_BYTES)(raw)) == facts(decode_record(raw))
