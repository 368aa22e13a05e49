"""A setup script as they were written for torch 1.x."""

import os

import torch
from pkg_resources import parse_version
from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CppExtension, include_paths

assert parse_version(torch.__version__) > parse_version("1.0")
assert "CUDA_HOME" not in os.environ  # it would ask for a CUDA build

extension = CppExtension(
    "old_ops",
    ["ops.cpp"],
    include_dirs=include_paths(cuda=False),
    extra_compile_args={"cxx": ["-std=c++11", "-O0", "-g0"]},
)
setup(name="old_ops", version="1", ext_modules=[extension], cmdclass={"build_ext": BuildExtension})
