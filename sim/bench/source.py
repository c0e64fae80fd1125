"""The text to simulate: a fresh core, or the user's."""

from collections.abc import Mapping

from ...hdl.buses.bus import Bus
from ...hdl.emit.languages import Language
from ...hdl.verilog import emitted_core

# A core's text; or, as `verilog_files` gives them, that text and then the files that it loads.
Source = str | Mapping[str, str]


def text_and_files(
    bus: Bus, language: Language, source: Source | None
) -> tuple[str, dict[str, str]]:
    if source is None:
        source = emitted_core(bus, language=language).files
    if isinstance(source, str):
        return source, {}
    (_, text), *loaded = source.items()
    return text, dict(loaded)
