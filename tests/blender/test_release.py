"""What holds for the extension as a whole."""

import re
import subprocess
import sys

import bpy
import pytest
from support import judge, stage


def operators():
    return [getattr(bpy.ops.footwork, name) for name in dir(bpy.ops.footwork)]


def all_properties():
    groups = [
        getattr(bpy.types, name).bl_rna.properties["footwork"].fixed_type
        for name in ("Object", "Scene", "PoseBone", "Text")
    ]
    groups += [operator.get_rna_type() for operator in operators()]
    for group in groups:
        for each in group.properties:
            if each.type in ("POINTER", "COLLECTION") and each.fixed_type.identifier.startswith("Footwork"):
                groups.append(each.fixed_type)
            elif each.is_runtime and each.identifier != "files":
                yield f"{group.identifier}.{each.identifier}", each


def test_every_button_setting_and_choice_has_a_tooltip():
    bare = [operator.idname_py() for operator in operators() if len(operator.get_rna_type().description) < 12]
    for name, each in all_properties():
        choices = each.enum_items if each.type == "ENUM" else ()
        bare += [name] * (not each.description or not all(choice.description for choice in choices))
    assert not bare and len(list(all_properties())) > 300


def test_every_quantity_has_a_unit_or_says_what_it_is_measured_against():
    def is_clear(each):
        has_unit = each.unit != "NONE" or each.subtype == "FACTOR" or re.search(r"\(.+\)", each.name)
        return has_unit or re.search(
            r"\b1 (is|fits)\b|\bis 1\b|\bat 1\b|\btimes\b|[Ff]rames?\b|[Mm]etres|kilograms|transform", each.description
        )

    assert not ", ".join(name for name, each in all_properties() if each.type == "FLOAT" and not is_clear(each))


@pytest.mark.parametrize("has_rig", [False, True])
def test_every_disabled_button_says_why(has_rig):
    if has_rig:
        stage.load_character("mannequin")
    disabled = [operator for operator in operators() if not operator.poll()]
    assert len(disabled) > (8 if has_rig else 40)
    for operator in disabled:
        with judge.refused(r"poll\(\) [^;]+; .+\."):
            operator()


def test_settings_of_a_newer_format_are_left_untouched_by_every_operator(rig):
    stage.walk(2)
    rig.footwork.format_version = 3
    for operator in operators():
        if operator.idname_py() not in ("footwork.add_character", "footwork.add_to_set"):
            with judge.refused("newer Footwork"):
                operator()


@pytest.mark.slow
def test_disabling_leaves_nothing_behind():
    script = """
import os, threading, bpy, footwork
def state():
    handlers = [list(each) for each in bpy.app.handlers if isinstance(each, list)]
    owners = [hasattr(getattr(bpy.types, name), "footwork") for name in ("Object", "Scene", "PoseBone", "Text")]
    return handlers, owners, sorted(dir(bpy.types)), dir(bpy.ops.footwork), threading.active_count()
before = state()
for _ in range(2):
    footwork.register()
    during = state()
    footwork.unregister()
os._exit(not state() == before != during)
"""
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
