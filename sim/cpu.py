"""C firmware in a cocotb bench: it runs natively, and its driver reaches the simulated core."""

import ctypes
import os
import shlex
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ..hdl.flow.processes import run_to_end
from ..model.errors import InputError, ToolError, import_extra
from ..model.files import StrPath

_MOST_ARGUMENTS = 6
_WORD_BYTES = 4
_ACCESS = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_int, ctypes.c_uint32, ctypes.c_uint32)

_HOOKS = """
#include <stdint.h>
uint32_t tallygate_access(int writes, uint32_t offset, uint32_t word);
#define {prefix}_READ(base, offset) ((void)(base), tallygate_access(0, (uint32_t)(offset), 0))
#define {prefix}_WRITE(base, offset, word) \\
    ((void)(base), (void)tallygate_access(1, (uint32_t)(offset), word))
"""
# A failed transfer abandons the call, since the firmware might otherwise poll for ever.
_CALLER = """
#include <setjmp.h>
typedef uintptr_t word;
int64_t (*tallygate_bus)(int, uint32_t, uint32_t);
static jmp_buf abandoned;

uint32_t tallygate_access(int writes, uint32_t offset, uint32_t data) {
    int64_t answer = tallygate_bus(writes, offset, data);
    if (answer < 0) longjmp(abandoned, 1);
    return (uint32_t)answer;
}

word tallygate_call(word (*function)(word, word, word, word, word, word),
                    word a, word b, word c, word d, word e, word f) {
    if (setjmp(abandoned)) return 0;
    return function(a, b, c, d, e, f);
}
"""


class SimulatedCpu:
    """Compiles the C files `sources` with `cc`, or with $CC, for a core's generated `header`.

    Every access by the header's driver becomes a transfer by `master`, which is an `ApbMaster` or
    an `AxiLiteMaster` of cocotbext-axi. The driver's `base` is ignored. Simulated time passes only
    in those transfers. `flags` go to the compiler.
    """

    def __init__(
        self, master: Any, header: StrPath, *sources: StrPath, flags: Sequence[str] = ()
    ) -> None:
        self._tasks, self._master = import_extra("cocotb.task", "sim"), master
        self._library = _compiled(Path(header), sources, flags)
        self._library.tallygate_call.restype = ctypes.c_size_t
        self._fault: BaseException | None = None
        self._hook = _ACCESS(self._access)  # It must live as long as the library.
        pointer = ctypes.c_void_p.in_dll(self._library, "tallygate_bus")
        pointer.value = ctypes.cast(self._hook, ctypes.c_void_p).value

    async def call(
        self, function: str, *arguments: Any, returns: Callable[[int], Any] = ctypes.c_int
    ) -> int:
        """Run a function of the firmware, whose result has the integer type `returns`.

        It takes up to six integers or pointers, such as `bytes` or `ctypes.byref(value)`. A
        transfer that the core refuses ends the call with an `AssertionError`.
        """
        if len(arguments) > _MOST_ARGUMENTS:
            raise InputError(f"{function}: a call takes at most {_MOST_ARGUMENTS} arguments")
        if not hasattr(self._library, function):
            raise InputError(f"the firmware has no function {function}, or it is static")
        words = [
            ctypes.c_size_t(one) if isinstance(one, int) else one
            for one in (*arguments, *[0] * (_MOST_ARGUMENTS - len(arguments)))
        ]
        self._fault = None
        result = await self._tasks.bridge(
            lambda: self._library.tallygate_call(self._library[function], *words)
        )()
        if self._fault:
            raise self._fault
        return int(returns(result).value)

    def _access(self, writes: int, offset: int, word: int) -> int:
        try:
            return int(self._tasks.resume(self._transfer)(writes, offset, word))
        except BaseException as fault:  # ctypes would swallow it.
            self._fault = fault
            return -1

    async def _transfer(self, writes: int, offset: int, word: int) -> int:
        if writes:
            answer = await self._master.write(offset, word.to_bytes(_WORD_BYTES, "little"))
        else:
            answer = await self._master.read(offset, _WORD_BYTES)
        if answer.resp:
            raise AssertionError(
                f"the core refused a {'write' if writes else 'read'} at {offset:#x}"
            )
        return 0 if writes else int.from_bytes(answer.data, "little")


def _compiled(header: Path, sources: Sequence[StrPath], flags: Sequence[str]) -> ctypes.CDLL:
    if not header.is_file():
        raise InputError(f"there is no {header}; `tallygate verilog` writes it for a register bus")
    compiler = shlex.split(os.environ.get("CC") or "cc")
    with TemporaryDirectory() as name:
        hooks, caller, library = (Path(name, one) for one in ("hooks.h", "caller.c", "firmware.so"))
        hooks.write_text(_HOOKS.format(prefix=header.stem.upper()), encoding="utf-8")
        caller.write_text(_CALLER, encoding="utf-8")
        command: list[str | Path] = [*compiler, "-shared", "-fPIC", f"-I{header.parent}"]
        command += ["-include", hooks, "-o", library, caller]
        command += [*(Path(one).absolute() for one in sources), *flags]
        try:
            status, output = run_to_end(command, Path.cwd())
        except FileNotFoundError:
            raise ToolError(
                f"{compiler[0]} is not on PATH; install a C compiler, or set CC"
            ) from None
        if status:
            raise ToolError(f"the firmware does not compile:\n{output.strip()}")
        return ctypes.CDLL(str(library))
