"""The flags, and what setup scripts are given."""

import pytest
import torch

from th_compat._build.cpp import flags
from th_compat._old.python_then import pkg_resources


@pytest.mark.parametrize(
    ("given", "required", "expected"),
    [
        ("-O2 -std=c++11", 17, "-O2 -std=c++17"),
        ("-std=gnu++1y -std=c++98 -std=c++0x", 17, "-std=gnu++17 -std=c++17 -std=c++17"),
        ("--std c++14 --std=c++14", 17, "-std=c++17 -std=c++17"),
        ("-Xcompiler=-fPIC,-std=c++14", 17, "-Xcompiler=-fPIC,-std=c++17"),
        ("-std=c++17", 20, "-std=c++20"),
        ("-std=c++17 -std=c++2a -std=c99", 17, None),
        ("-DFLAG=-std=c++11 -I/my-std=c++11", 17, None),
    ],
)
def test_only_a_standard_that_is_too_old_is_raised(given, required, expected):
    assert flags.raise_standard(given.split(), required) == (expected or given).split()


def test_the_standard_is_read_from_torchs_header(tmp_path):
    (tmp_path / "ATen").mkdir()
    (tmp_path / "ATen" / "ATen.h").write_text("#if !defined(_MSC_VER) && __cplusplus < 202002L\n")
    assert flags.required_standard(str(tmp_path)) == 20


@pytest.mark.parametrize(
    ("given", "has_gpu", "expected"),
    [
        (None, True, None),
        (None, False, "7.5+PTX"),
        ("3.0+PTX;6.1 Fermi", True, "3.5+PTX;6.1 3.5"),
        ("12.0;12.1", False, "12.0;12.1"),
    ],
)
def test_architectures(given, has_gpu, expected):
    assert flags.architecture_list(given, has_gpu) == expected


def test_pkg_resources_reads_versions():
    found = pkg_resources.get_distribution("torch>=1.0")
    assert found.parsed_version.release == pkg_resources.parse_version(torch.__version__).release
    assert pkg_resources.require("torch") == [found]
    with pytest.raises(pkg_resources.DistributionNotFound, match="not-installed") as missing:
        pkg_resources.get_distribution("not-installed")
    assert missing.value.req.key == "not-installed"
    with pytest.raises(pkg_resources.VersionConflict, match="hypothesis<1"):
        pkg_resources.get_distribution("hypothesis<1")


def test_pkg_resources_reads_requirements():
    text = "# ours\r\nnumpy\t# any\r\n\r\ntorch \\\r\n >=1.0\r\n"
    for source in (text, text.splitlines(keepends=True)):
        assert [*map(str, pkg_resources.parse_requirements(source))] == ["numpy", "torch>=1.0"]


def test_relative_include_folders_are_also_given_from_the_working_folder(tmp_path, monkeypatch):
    for name in ("one", "two"):
        (tmp_path / name).mkdir()
    monkeypatch.chdir(tmp_path)
    given = ["-Ione", "-O2", "-I", "two", "-Igone", "-I/usr"]
    added = [f"-I{tmp_path / name}" for name in ("one", "two")]
    assert flags.with_absolute_includes(given) == [*given, *added]
