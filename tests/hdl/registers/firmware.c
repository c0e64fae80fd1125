// Firmware for a core named "dut". The bench supplies the measurements.
#include <stdint.h>
#include <string.h>

#include "dut_regs.h"

#define BASE 0x4000u

static uint32_t (*sensor)(uint64_t, uint32_t, uint32_t);

static uint8_t measure(void *user, const dut_regs_probe *probe)
{
    uint64_t context = 0;
    memcpy(&context, &probe->context, sizeof probe->context);
    ++*(uint32_t *)user;
    return (uint8_t)sensor(context, probe->port, probe->channel);
}

int run_with_interrupt(uint32_t (*given)(uint64_t, uint32_t, uint32_t))
{
    uint32_t calls = 0;
    sensor = given;
    dut_regs_enable_irq(BASE, true);
    if (dut_regs_take_irq(BASE))
        return 0;
    dut_regs_run(BASE, measure, &calls);
    return calls && dut_regs_done(BASE) && dut_regs_take_irq(BASE) && !dut_regs_take_irq(BASE);
}

int erase(void)
{
    dut_regs_erase(BASE);
    return !dut_regs_wait(BASE, 2) && !dut_regs_busy(BASE);
}

// The core is idle, so it refuses the write. Were the call to go on, it would never end.
void observe_and_wait(void)
{
    for (uint32_t word = 0; word < DUT_REGS_OBS_DATA_WORDS; word++)
        DUT_REGS_WRITE((uintptr_t)BASE, DUT_REGS_OBS_DATA + 4u * word, 0u);
    while (!dut_regs_done(BASE))
        continue;
}

#ifdef DUT_REGS_SWEEPS
// In two pieces, so that a word is cut in the middle of the run.
int feed(const uint8_t *observations)
{
    dut_regs_start(BASE, DUT_REGS_FROM_CPU);
    dut_regs_feed(BASE, observations, 1);
    dut_regs_feed(BASE, observations + DUT_REGS_CHANNELS, DUT_REGS_SWEEPS - 1);
    return dut_regs_wait(BASE, 1);
}
#endif

#if DUT_REGS_CHANNELS > 1
#define RESULT(name, i) dut_regs_##name(BASE, channel, i)
#else
#define RESULT(name, i) dut_regs_##name(BASE, i)
#endif

void spell_results(uint64_t query, char *text)
{
#if DUT_REGS_QUERY_WORDS > 1
    uint32_t words[] = {(uint32_t)query, (uint32_t)(query >> 32)};
    dut_regs_write_query(BASE, words);
#else
    dut_regs_write_query(BASE, (uint32_t)query);
#endif
    for (uint32_t channel = 0; channel < DUT_REGS_CHANNELS; channel++) {
        for (uint32_t i = 0; i < DUT_REGS_RESPONSE_WIDTH / DUT_REGS_LANES; i++)
            *text++ = RESULT(response, i) ? '1' : '0';
        for (uint32_t i = 0; i < DUT_REGS_DIAGNOSIS_WIDTH / DUT_REGS_LANES; i++) {
            *text = RESULT(diagnosis, i) ? '1' : '0';
#ifdef DUT_REGS_UNSURE
            *text = RESULT(unsure, i) ? '?' : *text;
#endif
            text++;
        }
    }
}
