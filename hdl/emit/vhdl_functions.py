"""The small functions that stand in for operators that VHDL-93 lacks. A file has those it uses."""

_CHOOSE = """\
function choose(condition : boolean; if_true, if_false : {kind})
  return {kind} is
begin
  if condition then
    return if_true;
  else
    return if_false;
  end if;
end function;"""

_REDUCE = """\
function {gate}_reduce(operand : std_logic_vector) return std_logic is
  variable reduced : std_logic := '{start}';
begin
  for position in operand'range loop
    reduced := reduced {gate} operand(position);
  end loop;
  return reduced;
end function;"""

_TO_STD_LOGIC = """\
function to_std_logic(condition : boolean) return std_logic is
begin
  if condition then
    return '1';
  else
    return '0';
  end if;
end function;"""

_TO_INDEX = """\
-- An address is unknown or past the end only where its word does not matter, as before the first
-- reset. That must not stop a simulation, and synthesis need spend no logic on it.
function to_index(operand : std_logic_vector; last_index : natural) return natural is
begin
  -- pragma translate_off
  if is_x(operand) or unsigned(operand) > last_index then
    return 0;
  end if;
  -- pragma translate_on
  return to_integer(unsigned(operand));
end function;"""

# By the name, and for an overloaded one its type.
FUNCTIONS = {
    "to_std_logic": _TO_STD_LOGIC,
    "choose std_logic": _CHOOSE.format(kind="std_logic"),
    "choose std_logic_vector": _CHOOSE.format(kind="std_logic_vector"),
    "and_reduce": _REDUCE.format(gate="and", start=1),
    "or_reduce": _REDUCE.format(gate="or", start=0),
    "xor_reduce": _REDUCE.format(gate="xor", start=0),
    "to_index": _TO_INDEX,
}
FUNCTION_NAMES = frozenset(key.split()[0] for key in FUNCTIONS)
