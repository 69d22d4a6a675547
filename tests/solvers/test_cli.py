from footwork.cli import explain_import_error


def test_a_missing_library_is_named_in_one_line():
    line = explain_import_error(ImportError("libXi.so.6: cannot open shared object file: No such file or directory"))
    assert line == "Blender needs the system library libXi.so.6; install it (Debian and Ubuntu: apt install libxi6)."
