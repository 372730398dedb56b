"""What gadsim needs of Numba's settings and of the processor."""

import platform
from functools import cache

import numba
from llvmlite import binding
from numba.core.registry import cpu_target

from gadsim.checks import warn

_ONE_FMA = """
declare double @llvm.fma.f64(double, double, double)
define double @probe(double %a, double %b, double %c) {
  %sum = call double @llvm.fma.f64(double %a, double %b, double %c)
  ret double %sum
}
"""


def check_machine() -> None:
    """Refuse to go on without a compiler, and warn once of a processor that will be slow."""
    if numba.config.DISABLE_JIT:
        raise OSError(
            "NUMBA_DISABLE_JIT must be unset or 0: gadsim's kernels exist only as compiled code"
        )
    _warn_without_fma()


@cache
def _warn_without_fma() -> None:
    if platform.machine().lower() in ("x86_64", "amd64") and not _has_fma():
        warn(
            "Numba is compiling for a processor without fused multiply-add (FMA), on which gadsim "
            "is just as accurate but many times slower; check NUMBA_CPU_NAME, NUMBA_CPU_FEATURES "
            "and any virtual machine's CPU type",
            RuntimeWarning,
        )


def _has_fma() -> bool:
    triple, name, features = cpu_target.target_context.codegen().magic_tuple()
    if "+fma" in features.split(","):
        return True
    # A processor's name can imply what its list of features leaves out.
    machine = binding.Target.from_triple(triple).create_target_machine(name, features)
    return "vfmadd" in machine.emit_assembly(binding.parse_assembly(_ONE_FMA))
