"""Builds dist/pi-lsp.vsix for one platform: the client, the server, and its libraries for each supported Python."""

import argparse
import shutil
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from zipfile import ZipFile

import supported
from common import EXTENSION, ROOT, in_venv, make_venv, npm_install, pip, project, run
from switch_python import go_on_in_a_supported_python

VSIX = ROOT / "dist" / "pi-lsp.vsix"
BUNDLED = EXTENSION / "bundled"
PRICES = "genai-prices"


def main() -> None:
    go_on_in_a_supported_python()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", choices=supported.TARGETS, help="another platform, as for a remote window")
    build(parser.parse_args().target or supported.this_target())


def build(target: str) -> Path:
    if target not in supported.TARGETS:
        sys.exit(
            f"The extension cannot be built for {target}, because its libraries have no wheels for it.\n"
            "Build it for another platform with `scripts/build_vsix.py --target linux-x64`, "
            "and name a pi-lsp from pip in the setting piLsp.serverPath."
        )
    shutil.rmtree(BUNDLED, ignore_errors=True)
    _unpack_libraries(target)
    shutil.copytree(ROOT / "pi_lsp", BUNDLED / "pi_lsp", ignore=shutil.ignore_patterns("__pycache__"))
    _write_price_table()
    shutil.copy(ROOT / "examples" / "cart-rounding.jsonl", BUNDLED)
    shutil.copy(supported.__file__, BUNDLED)
    (BUNDLED / "target.txt").write_text(target, encoding="utf-8")
    npm_install(EXTENSION)
    VSIX.parent.mkdir(exist_ok=True)
    run("npm", "run", "--silent", "bundle", cwd=EXTENSION)
    run("npm", "run", "--silent", "package", "--", "--target", target, "--out", VSIX, cwd=EXTENSION)
    return VSIX


def _unpack_libraries(target: str) -> None:
    """A wheel that suits every Python goes into `bundled`, and any other into a folder such as `bundled/python3.12`."""
    make_venv()
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor() as pool:
        downloads = pool.map(lambda version: _download(target, version, Path(scratch, version)), supported.VERSIONS)
        wheels = dict(zip(supported.VERSIONS, downloads, strict=True))
        shared = set.intersection(*wheels.values())
        for version, names in wheels.items():
            for name in names if version == supported.VERSIONS[0] else names - shared:
                with ZipFile(Path(scratch, version, name)) as wheel:
                    wheel.extractall(BUNDLED if name in shared else BUNDLED / f"python{version}")


def _write_price_table() -> None:
    """Ship only the library's table and licence. With pydantic for each Python, it would double the VSIX."""
    requirement = next(one for one in project()["dependencies"] if one.startswith(PRICES))
    with tempfile.TemporaryDirectory() as libraries:
        pip("install", "--target", libraries, requirement)
        program = f"import sys; sys.path.insert(0, {libraries!r}); from pi_lsp.store import price_table"
        table = BUNDLED / "pi_lsp" / "store" / "list_prices.bin"
        run(in_venv("python"), "-c", f"{program}; price_table.write_table(sys.argv[1])", table)
        (licence,) = Path(libraries).glob("genai_prices-*.dist-info/licenses/LICENSE")
        shutil.copy(licence, table.with_suffix(".LICENSE"))


def _download(target: str, version: str, folder: Path) -> set[str]:
    """Returns the file names of the wheels."""
    platforms = [f"--platform={name}" for name in supported.TARGETS[target]]
    python = ("--implementation=cp", f"--python-version={version}")
    pip("download", "--dest", folder, "--only-binary=:all:", *platforms, *python, *_requirements(version))
    return {wheel.name for wheel in folder.iterdir()}


def _requirements(version: str) -> list[str]:
    """pip would judge a marker by the Python that it runs on, whatever `--python-version` says."""
    needed = []
    for dependency in project()["dependencies"]:
        requirement, _, limit = dependency.partition("; python_version < ")
        if requirement.startswith(PRICES):
            continue
        if not limit or _numbers(version) < _numbers(limit.strip("'")):
            needed.append(requirement)
    return needed


def _numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".")]


if __name__ == "__main__":
    main()
