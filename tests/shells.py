"""Our own core inside a module that spoils some of its ports."""

from tallygate.hdl import CoreOptions
from tallygate.hdl.buses.choice import choose_bus
from tallygate.hdl.verilog import verilog


def shell(experiment, options, changes, logic=""):
    """Our core inside a module of the same ports. `changes` gives some ports other values, where
    `inner_PORT` is the core's own signal."""
    ports = choose_bus(experiment, options).ports.values()
    declared = [f"{'input' if p.is_input else 'output'} [{p.width - 1}:0] {p.name}" for p in ports]
    lines = [f"module {experiment.name}({', '.join(declared)});"]
    lines += [f"wire [{port.width - 1}:0] inner_{port.name};" for port in ports] + [logic]
    for name, is_input, *_ in ports:
        target, source = (f"inner_{name}", name) if is_input else (name, f"inner_{name}")
        lines.append(f"assign {target} = {changes.get(name, source)};")
    wires = ", ".join(f".{p.name}({'' if p.name == 'clk' else 'inner_'}{p.name})" for p in ports)
    inner = verilog(experiment, CoreOptions(**vars(options) | {"name": "inner"}))
    return inner + "\n".join([*lines, f"inner core({wires});", "endmodule\n"])
