"""A secret's C: its branches and addresses, as the compiler's own instrumentation sees them."""

import subprocess

import pytest
from c_programs import AS_C, build, include, output_of
from experiments import example, random_experiment
from odds import one_bit

from tallygate.hdl import c_header

# The compiler calls these at every basic block and at every load and store.
TRACER = """
#include <stdint.h>
uint64_t trace;
static void note(void *at) {
  trace = (trace ^ (uintptr_t)at) * 0x100000001b3u;
  trace ^= trace >> 29;
}
void __sanitizer_cov_trace_pc(void) { note(__builtin_return_address(0)); }
void __tsan_init(void) {}
void __tsan_func_entry(void *caller) { note(caller); }
void __tsan_func_exit(void) {}
#define HOOKS(size) void __tsan_read##size(void *at) { note(at); } \\
  void __tsan_write##size(void *at) { note(at); }
HOOKS(1) HOOKS(2) HOOKS(4) HOOKS(8) HOOKS(16) HOOKS(_range)
"""
RUN = """
int run_NAME(const uint32_t *observations) {
  NAME_state s;
  int sum = 0;
  NAME_init(&s);
  while (!NAME_done(&s)) {
    sum += (int)(NAME_probe_context(&s) + NAME_probe_port(&s));
    NAME_step(&s, *observations++ % (NAME_LEVELS + 1));
  }
  for (uint32_t i = 0; i < 4; i++) sum += NAME_diagnosis(&s, i);
  return sum;
}
"""
# For each controller, the number of runs whose trace differs from the first one's.
MAIN = """
#include <stdio.h>
#include <stdlib.h>
static void compare(int (*run)(const uint32_t *)) {
  static uint32_t observations[1000];
  uint64_t first = 0;
  int differing = 0;
  for (int number = 0; number < 50; number++) {
    for (int at = 0; at < 1000; at++) observations[at] = number ? (uint32_t)rand() : 0;
    trace = 0;
    run(observations);
    if (number == 0) first = trace;
    differing += trace != first;
  }
  printf("%d\\n", differing);
}
"""
FIXED = {
    "votes": example("audit"),
    "code": example("hamming"),
    "trellis": example("hamming").replace(loss={"joint": True}),
    "levels": example("soft_qubit"),
    "unsure": one_bit("1/5", 9, loss={"unsure": "1/5"}),
    "group": random_experiment(5, dependent=True),
}


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_no_branch_or_address_depends_on_an_observation(tmp_path, level):
    """The same controllers without `secret` show that the tracing can tell."""
    controllers = {name: one.replace(secret=True) for name, one in FIXED.items()}
    controllers |= {
        "open_code": FIXED["code"],
        "lead": example("early_stopping").replace(secret=True),
    }
    source = "".join(
        include(tmp_path, name, one) + RUN.replace("NAME", name)
        for name, one in controllers.items()
    )
    hooks = ["-fsanitize=thread", "-fsanitize-coverage=trace-pc"]
    traced = build(tmp_path, AS_C, source, level, "-c", *hooks).rename(tmp_path / "traced.o")
    calls = "".join(f"int run_{one}(const uint32_t *); compare(run_{one});" for one in controllers)
    made = build(tmp_path, ["cc"], f"{TRACER}{MAIN}int main(void) {{ {calls} }}", traced)
    differing = dict(zip(controllers, map(int, output_of(made).split()), strict=True))
    assert [name for name, runs in differing.items() if runs] == ["open_code", "lead"]
    claims = [name for name, one in controllers.items() if "no branch and no" in c_header(one)]
    assert claims == list(FIXED) and "NOT constant-time" in c_header(controllers["lead"])


def test_a_wipe_clears_every_byte_and_is_not_optimized_away(tmp_path):
    source = include(tmp_path, "key", example("audit").replace(secret=True))
    check = """#include <string.h>
    int main(void) {
      key_state s, zero;
      memset(&s, 0xff, sizeof s), memset(&zero, 0, sizeof s);
      key_wipe(&s);
      return memcmp(&s, &zero, sizeof s) != 0;
    }\n"""
    subprocess.run([build(tmp_path, AS_C, source + check)], check=True)

    def assembly(call):
        function = f"void forget(void) {{ key_state s; (void)s; {call}; }}\n"
        return len(build(tmp_path, AS_C, source + function, "-O2", "-S").read_text().splitlines())

    assert assembly("key_init(&s)") < assembly("key_wipe(&s)")
