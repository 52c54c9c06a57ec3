"""Builds every Cython module under pacmim/_core. PACMIM_CHECKED=1 adds bounds checks and AddressSanitizer."""

import os
import shutil
import sys
from pathlib import Path

import numpy
from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_py import build_py

CORE = Path("pacmim/_core")
HEADERS = CORE / "numerics"
CHECKED = os.environ.get("PACMIM_CHECKED") == "1"
# No -ffast-math: moves reject on NaN. The two -fno flags only let loops with sqrt and comparisons vectorise.
FLAGS = [] if sys.platform == "win32" else ["-O3", "-g0", "-fno-math-errno", "-fno-trapping-math", "-fopenmp-simd"]
SANITIZER = ["-fsanitize=address,bounds", "-fno-sanitize-recover=all", "-g", "-O1"] if CHECKED else []


def extension(source: Path) -> Extension:
    text = source.read_text(encoding="utf-8")
    return Extension(
        ".".join(source.with_suffix("").parts),
        [source.as_posix()],
        depends=[header.as_posix() for header in HEADERS.glob("*.h") if header.name in text],
        include_dirs=[numpy.get_include(), HEADERS.as_posix()],
        library_dirs=[str(Path(numpy.__file__).parent / "random" / "lib")],
        libraries=["npyrandom"] if "numpy.random.c_distributions" in text else [],
        define_macros=[("NPY_NO_DEPRECATED_API", "NPY_2_0_API_VERSION")],
        extra_compile_args=FLAGS + SANITIZER,
        extra_link_args=SANITIZER,
    )


class BuildWithR(build_py):
    """Adds a copy of the R package, which `pacmim.r.attach` installs where R lacks it."""

    def run(self) -> None:
        super().run()
        copy = Path(self.build_lib, "pacmim", "_bridge", "package")
        shutil.rmtree(copy, ignore_errors=True)
        shutil.copytree("R", copy, ignore=shutil.ignore_patterns("tests", "vignettes", ".*"))


setup(
    cmdclass={"build_py": BuildWithR},
    ext_modules=cythonize(
        [extension(source) for source in sorted(CORE.rglob("*.pyx"))],
        nthreads=os.cpu_count() if sys.platform == "linux" else 0,
        build_dir="build/checked" if CHECKED else "build/cython",
        compiler_directives={
            "language_level": 3,
            "boundscheck": CHECKED,
            "initializedcheck": CHECKED,
            "wraparound": False,
            "cdivision": True,
            "cpow": True,
            "auto_pickle": False,
        },
    ),
    options={"build_ext": {"parallel": os.cpu_count()}},
)
