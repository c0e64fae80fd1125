"""Which names a module may have."""

import re

from ..errors import ExperimentError, InputError
from ..fields import show

MAX_NAME_LENGTH = 128

# SystemVerilog's too, since many flows read a .v file as that; the last three are Icarus's own.
_KEYWORD_TEXT = """
accept_on alias always always_comb always_ff always_latch and assert assign assume automatic before
begin bind bins binsof bit break buf bufif0 bufif1 byte case casex casez cell chandle checker class
clocking cmos config const constraint context continue cover covergroup coverpoint cross deassign
default defparam design disable dist do edge else end endcase endchecker endclass endclocking
endconfig endfunction endgenerate endgroup endinterface endmodule endpackage endprimitive endprogram
endproperty endsequence endspecify endtable endtask enum event eventually expect export extends
extern final first_match for force foreach forever fork forkjoin function generate genvar global
highz0 highz1 if iff ifnone ignore_bins illegal_bins implements implies import incdir include
initial inout input inside instance int integer interconnect interface intersect join join_any
join_none large let liblist library local localparam logic longint macromodule matches medium
modport module nand negedge nettype new nexttime nmos nor noshowcancelled not notif0 notif1 null or
output package packed parameter pmos posedge primitive priority program property protected pull0
pull1 pulldown pullup pulsestyle_ondetect pulsestyle_onevent pure rand randc randcase randsequence
rcmos real realtime ref reg reject_on release repeat restrict return rnmos rpmos rtran rtranif0
rtranif1 s_always s_eventually s_nexttime s_until s_until_with scalared sequence shortint shortreal
showcancelled signed small soft solve specify specparam static string strong strong0 strong1 struct
super supply0 supply1 sync_accept_on sync_reject_on table tagged task this throughout time
timeprecision timeunit tran tranif0 tranif1 tri tri0 tri1 triand trior trireg type typedef union
unique unique0 unsigned until until_with untyped use uwire var vectored virtual void wait wait_order
wand weak weak0 weak1 while wildcard wire with within wor xnor xor
bool wone wreal
"""
KEYWORDS = frozenset(_KEYWORD_TEXT.split())

# Those of VHDL-93, then what 2002, 2008 with PSL, and 2019 add.
_VHDL_KEYWORD_TEXT = """
abs access after alias all and architecture array assert attribute begin block body buffer bus case
component configuration constant disconnect downto else elsif end entity exit file for function
generate generic group guarded if impure in inertial inout is label library linkage literal loop map
mod nand new next nor not null of on open or others out package port postponed procedure process
pure range record register reject rem report return rol ror select severity shared signal sla sll
sra srl subtype then to transport type unaffected units until use variable wait when while with xnor
xor
assume assume_guarantee context cover default fairness force inherit parameter private property
protected release restrict restrict_guarantee sequence strong view vmode vprop vunit
"""
VHDL_KEYWORDS = frozenset(_VHDL_KEYWORD_TEXT.split())

# The libraries, all that std_logic_1164 and numeric_std declare in 2008, and what a core uses of
# the package standard.
_VHDL_LIBRARY_TEXT = """
ieee std work std_logic_1164 numeric_std
std_ulogic std_ulogic_vector std_logic std_logic_vector resolved x01 x01z ux01 ux01z to_bit
to_bitvector to_bit_vector to_bv to_stdulogic to_stdlogicvector to_std_logic_vector to_slv
to_stdulogicvector to_std_ulogic_vector to_sulv to_01 to_x01 to_x01z to_ux01 rising_edge
falling_edge is_x to_string to_bstring to_binary_string to_ostring to_octal_string to_hstring
to_hex_string read write bread bwrite binary_read binary_write oread owrite octal_read octal_write
hread hwrite hex_read hex_write
unsigned signed unresolved_unsigned unresolved_signed u_unsigned u_signed copyrightnotice
find_leftmost find_rightmost minimum maximum shift_left shift_right rotate_left rotate_right resize
to_integer to_unsigned to_signed std_match
boolean false true integer natural positive string
"""
VHDL_LIBRARY_NAMES = frozenset(_VHDL_LIBRARY_TEXT.split())


def module_name(value: object, field: str = "name") -> str:
    """The value, if it is a Verilog identifier that the language has not taken."""
    if not isinstance(value, str) or not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_$]*", value):
        raise InputError(
            f"{field}: {show(value)} is no Verilog identifier; use ASCII letters, digits and _, "
            "and do not start with a digit"
        )
    if len(value) > MAX_NAME_LENGTH:
        raise InputError(f"{field}: use at most {MAX_NAME_LENGTH} characters, not {len(value)}")
    if value in KEYWORDS:
        raise InputError(
            f"{field}: {value!r} is a Verilog keyword; choose another, as {value}_core"
        )
    if value == "std":
        raise InputError(
            f"{field}: 'std' is the name of SystemVerilog's built-in package; choose another, as "
            "std_core"
        )
    return value


def c_prefix(name: str) -> str:
    """A module's name, if C's identifiers can start with it."""
    if "$" in name:
        raise ExperimentError(
            f"name: {name!r} has a $, which C does not allow; choose another, as "
            f'`name="{name.replace("$", "_")}"`'
        )
    return name


def vhdl_fault(name: str) -> str | None:
    """Why a module's name cannot be that of a VHDL entity. None if it can."""
    if not re.fullmatch(r"[A-Za-z](_?[A-Za-z0-9])*", name):
        return "a VHDL name has no $, and an underscore only between two letters or digits"
    if name.lower() in VHDL_KEYWORDS:
        return "it is a reserved word of VHDL"
    if name.lower() in VHDL_LIBRARY_NAMES:
        return "it would hide that name of VHDL's standard libraries"
    return None
