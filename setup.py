"""Drive the CMake build in csrc/ for setuptools; everything else is in pyproject.toml."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pybind11
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext


class CMakeBuild(build_ext):
    def build_extension(self, ext: Extension) -> None:
        target = Path(self.get_ext_fullpath(ext.name))
        target.parent.mkdir(parents=True, exist_ok=True)
        options = {
            "OSMO_PYTHON_MODULE": "ON",
            "OSMO_LIBRARY": "OFF",
            "OSMO_CUDA": os.environ.get("OSMO_CUDA") or "ON",
            "Python_EXECUTABLE": sys.executable,
            "pybind11_DIR": pybind11.get_cmake_dir(),
        }
        # A fresh folder each time: CMake's cache would keep the paths of pip's last, deleted, build environment.
        with tempfile.TemporaryDirectory() as folder:
            defines = [f"-D{name}={value}" for name, value in options.items()]
            subprocess.run(["cmake", "-S", "csrc", "-B", folder, "-G", "Ninja", *defines], check=True)
            subprocess.run(["cmake", "--build", folder], check=True)
            shutil.copy(Path(folder, target.name), target)


setup(ext_modules=[Extension("osmo_fast._core", sources=[])], cmdclass={"build_ext": CMakeBuild})
