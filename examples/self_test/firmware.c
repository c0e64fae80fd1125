// The power-on test of the link, as the board's CPU runs it.
#include "self_test_regs.h"

#define SELF_TEST 0x40000000u
#define ALL_LANES 0xfu
#define POLLS 1000u

// Returns the faulty lanes as a mask. `unsure` gets those that the last run left unanswered.
uint32_t test_link(unsigned retries, uint32_t *unsure)
{
    do {
        self_test_regs_start(SELF_TEST, SELF_TEST_REGS_FROM_PORTS);
        bool is_done = self_test_regs_wait(SELF_TEST, POLLS);
        *unsure = is_done ? self_test_regs_read_unsure(SELF_TEST) : ALL_LANES;
    } while (*unsure && retries--);
    return self_test_regs_read_diagnosis(SELF_TEST);
}
