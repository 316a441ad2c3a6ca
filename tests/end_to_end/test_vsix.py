"""What the built VSIX holds, and how its launch.py takes to each Python."""

import re
import subprocess
import sys
from importlib.metadata import distributions
from zipfile import ZipFile

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from scripts import supported
from tests.features.cost.replies import reply
from tests.support import tools
from tests.support.build import Build

(ZSTD,) = tools.RELATIVES.glob("*.zst")
PARSE_SHELL = """
import msgspec, tree_sitter, tree_sitter_bash
parser = tree_sitter.Parser(tree_sitter.Language(tree_sitter_bash.language()))
print(parser.parse(b"a | b").root_node.children[0].type)
"""


@pytest.fixture(scope="module")
def extension(vsix, tmp_path_factory):
    folder = tmp_path_factory.mktemp("vsix")
    with ZipFile(vsix) as archive:
        archive.extractall(folder)
    return folder / "extension"


def start(python, extension, *arguments, before="", after=""):
    """Runs launch.py between two pieces of code. With -I and -S, Python finds no installed package."""
    launch = f"runpy.run_path({str(extension / 'launch.py')!r}, run_name='__main__')"
    code = "\n".join(["import os, runpy, sys, sysconfig", before, launch, after])
    return subprocess.run([python, "-I", "-S", "-c", code, *arguments], capture_output=True, text=True)


def refusal(done):
    assert (done.returncode, done.stdout) == (1, "")
    return re.fullmatch(r"Pi Sessions cannot use .+?: (.+)\n", done.stderr)[1]


def test_it_names_its_platform(extension):
    manifest = (extension.parent / "extension.vsixmanifest").read_text(encoding="utf-8")
    assert f'TargetPlatform="{supported.this_target()}"' in manifest


@pytest.mark.parametrize("version", supported.VERSIONS)
def test_each_python_has_every_library_once(version, extension):
    """pip judges the markers of a library's own dependencies by the Python that builds, so it could leave one out."""
    folders = [extension / "bundled", extension / "bundled" / f"python{version}"]
    libraries = list(distributions(path=list(map(str, folders))))
    names = [canonicalize_name(library.name) for library in libraries]
    assert len(names) == len(set(names))
    python = {"python_version": version, "python_full_version": f"{version}.0", "extra": ""}
    requirements = [Requirement(text) for library in libraries for text in library.requires or ()]
    needed = {canonicalize_name(one.name) for one in requirements if not one.marker or one.marker.evaluate(python)}
    assert needed <= set(names)
    assert ("backports-zstd" in names) == (version in ("3.11", "3.12", "3.13"))
    assert (folders[0] / "tree_sitter_bash").exists() and (folders[1] / "tree_sitter").exists()


@pytest.mark.parametrize("name", ["this one", "python3.14"])
def test_a_supported_python_needs_nothing_installed(name, extension):
    python = sys.executable if name == "this one" else tools.python(name)
    assert start(python, extension, "--check", after=PARSE_SHELL).stdout == "pipeline\n"
    assert "polish the kettle" in start(python, extension, "outline", ZSTD).stdout


def test_it_has_the_list_prices_without_their_library(extension, tmp_path):
    build = Build()
    reply(build, output=100_000)
    build.save(tmp_path / "session.jsonl")
    assert "$1.50 estimated" in start(sys.executable, extension, "stats", tmp_path / "session.jsonl").stdout
    assert not list(extension.rglob("pydantic*"))


def test_an_old_python_is_refused(extension):
    assert refusal(start(tools.python("python3.9"), extension, "serve")) == (
        "it is Python 3.9. Install a standard Python 3.11 to 3.15 from python.org or with your package manager, "
        "or name one in the setting piLsp.pythonPath."
    )


@pytest.mark.parametrize(
    ("disguise", "expected"),
    [
        ("sys.version_info = (3, 99)", "it is Python 3.99. Install a standard"),
        ("sys.implementation.name = 'pypy'", "it is pypy rather than CPython. Install a standard"),
        ("sysconfig.get_config_vars()['Py_GIL_DISABLED'] = 1", "it is a free-threaded build. Install a standard"),
        ("sys.maxsize = 2**31 - 1", r"it is for \w+-32bit, .* install pi-lsp with pip"),
        ("sysconfig.get_config_vars()['EXT_SUFFIX'] = '-linux-musl.so'", "it is for alpine-"),
        (
            "sysconfig.get_config_vars(); sys.platform = 'win32'; sysconfig.get_platform = lambda: 'win-arm64'",
            "it is for win32-arm64, .*build_vsix.py --target win32-arm64`",
        ),
        ("sys.modules['tree_sitter'] = None", r"it cannot load tree_sitter \(.+\). Name another Python"),
    ],
)
def test_any_other_python_gets_one_message(disguise, expected, extension):
    assert re.match(expected, refusal(start(sys.executable, extension, "--check", before=disguise)))
