"""Paths in the notation of whatever system wrote the session."""

import pytest

from pi_lsp.base.paths import path_key, relative_path, resolve_path


@pytest.mark.parametrize(
    "spelling",
    [
        *("src/a b.ts", "src\\a b.ts", "c:\\Work\\src\\a b.ts", "C:/Work/lib/../src/a b.ts"),
        *(
            "/c/Work/src/a b.ts",
            "/mnt/c/Work/src/a b.ts",
            "/cygdrive/c/Work/src/a b.ts",
            "file:///c%3A/Work/src/a%20b.ts",
        ),
    ],
)
def test_spellings_of_a_file_on_windows(spelling):
    assert resolve_path(spelling, "c:\\Work") == "C:\\Work\\src\\a b.ts"


@pytest.mark.parametrize(
    ("spelling", "path"),
    [
        ("./a.py", "/home/dev/shop/a.py"),
        ("~/a.py", "/home/dev/a.py"),
        ("file:///srv/caf%C3%A9.py", "/srv/café.py"),
        ("/c/a.py", "/c/a.py"),
        ("100%25.py", "/home/dev/shop/100%25.py"),
    ],
)
def test_spellings_of_a_file_elsewhere(spelling, path):
    assert resolve_path(spelling, "/home/dev/shop") == path


def test_only_windows_ignores_case():
    assert path_key("d:/work/A.ts") == path_key("D:\\Work\\a.ts")
    assert path_key("/work/A.ts") != path_key("/work/a.ts")


def test_a_folder_holds_no_file_of_one_with_a_longer_name():
    assert [relative_path(path, "/shop") for path in ("/shop/a", "/shop2/a")] == ["a", "/shop2/a"]
