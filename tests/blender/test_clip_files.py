"""A clip file as people really save it gives what the clean one does, or a sentence that names the cause."""

import re

import numpy as np
import pytest
from footwork import api
from footwork.scene.clip_files import read_file
from footwork.solvers.retarget.reading import read_clip
from support import stage


def odd(name):
    return stage.shared(f"data/odd-clips/{name}.bvh")


def assert_as_plain(recording):
    plain, clip = read_clip(read_file(odd("plain"))["plain"]), read_clip(recording)
    assert clip.seconds == pytest.approx(plain.seconds)
    assert np.abs(clip.motion.heads() - plain.motion.heads()).max() < 1e-3


@pytest.mark.parametrize("name", ["six-zero", "six-nooffset", "bom", "brace", "latin1"])
def test_another_exporters_bvh_is_the_same_clip(name):
    assert_as_plain(read_file(odd(name))[name])


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace(" ", " \t ").replace("\n", " \r\n\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: re.sub(
            r"HIERARCHY|ROOT|JOINT|OFFSET|CHANNELS|MOTION|Frames?|Time", lambda word: word[0].lower(), text
        ),
        lambda text: re.sub(r"\s*\{\s*", " { ", text).replace("Frames:", "Frames :").rstrip(),
    ],
    ids=["spacing", "line-ends", "case", "braces"],
)
def test_line_ends_case_and_spacing_change_nothing(change, tmp_path):
    (tmp_path / "saved.BVH").write_bytes(change(odd("plain").read_text()).encode())
    assert_as_plain(read_file(tmp_path / "saved.BVH")["saved"])


def test_two_roots_are_two_clips():
    first, second = read_file(odd("tworoots")).values()
    assert_as_plain(first)
    assert len(second.skeleton) == len(first.skeleton) and read_clip(second).seconds > 1


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda text: re.sub(r"Frame Time:.*", "Frame Time: 0", text), "Frame Time is 0;"),
        (lambda text: re.sub(r"Frame Time:.*", "Frame Time: 33.3", text), "in seconds"),
        (lambda text: text.replace(".", ","), "decimal commas"),
        (lambda text: re.sub(r"(?m)^(-?\d.*)$", r"\1 0 0 0", text), "72 values for 69 channels"),
        (lambda text: text.encode("utf-16").decode("latin-1"), "UTF-8"),
    ],
    ids=["no-time", "milliseconds", "commas", "columns", "utf-16"],
)
def test_an_ambiguous_bvh_gets_a_sentence_that_names_the_cause(change, words, tmp_path):
    (tmp_path / "saved.bvh").write_bytes(change(odd("plain").read_text()).encode("latin-1"))
    with pytest.raises(api.FootworkError, match=words):
        read_file(tmp_path / "saved.bvh")
