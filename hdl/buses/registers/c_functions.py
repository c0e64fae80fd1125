"""The driver's text. `${p}` and `${P}` stand for the prefix of its functions and of its macros."""

OPENING = """
#ifndef ${P}_H
#define ${P}_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// `base` is the core's address. To reach it in another way, define these before the #include.
#ifndef ${P}_READ
#define ${P}_READ(base, offset) (*(volatile uint32_t *)((base) + (offset)))
#endif
#ifndef ${P}_WRITE
#define ${P}_WRITE(base, offset, word) (*(volatile uint32_t *)((base) + (offset)) = (word))
#endif
"""

CONTROL = """
typedef enum { ${P}_FROM_PORTS, ${P}_FROM_CPU } ${p}_source;

// Discards the last run, and begins one whose observations come from that source.
static inline void ${p}_start(uintptr_t base, ${p}_source source)
{
    uint32_t from = source == ${P}_FROM_CPU ? ${P}_CONTROL_FROM_CPU : 0u;
    ${P}_WRITE(base, ${P}_CONTROL, ${P}_CONTROL_START | from);
}

static inline bool ${p}_busy(uintptr_t base)
{
    return (${P}_READ(base, ${P}_STATUS) & ${P}_STATUS_BUSY) != 0;
}

static inline bool ${p}_done(uintptr_t base)
{
    return (${P}_READ(base, ${P}_STATUS) & ${P}_STATUS_DONE) != 0;
}

// Whether the run is done within so many reads of STATUS.
static inline bool ${p}_wait(uintptr_t base, uint32_t polls)
{
    for (; polls > 0; polls--)
        if (${p}_done(base))
            return true;
    return false;
}

static inline void ${p}_enable_irq(uintptr_t base, bool enabled)
{
    ${P}_WRITE(base, ${P}_IRQ_ENABLE, enabled ? 1u : 0u);
}

// Whether the interrupt was pending. If so, it is cleared.
static inline bool ${p}_take_irq(uintptr_t base)
{
    uint32_t pending = ${P}_READ(base, ${P}_IRQ_PENDING);
    ${P}_WRITE(base, ${P}_IRQ_PENDING, pending);
    return pending != 0;
}
"""

ERASE = """
// Discards the run and its results, and leaves the core idle.
static inline void ${p}_erase(uintptr_t base)
{
    ${P}_WRITE(base, ${P}_CONTROL, ${P}_CONTROL_ERASE);
}
"""

ERASE_AND_WAIT = """
// Discards the run, and waits until no decision is left in memory. Returns false if something else
// has started a run meanwhile.
static inline bool ${p}_erase(uintptr_t base)
{
    uint32_t status;
    ${P}_WRITE(base, ${P}_CONTROL, ${P}_CONTROL_ERASE);
    do
        status = ${P}_READ(base, ${P}_STATUS);
    while (status == 0);
    return (status & ${P}_STATUS_ERASED) != 0;
}
"""

READ_WORD = """
static inline uint32_t ${p}_read_${name}(uintptr_t base)
{
    return ${P}_READ(base, ${P}_${NAME});
}
"""

READ_WORDS = """
static inline void ${p}_read_${name}(uintptr_t base, uint32_t words[${P}_${NAME}_WORDS])
{
    for (uint32_t i = 0; i < ${P}_${NAME}_WORDS; i++)
        words[i] = ${P}_READ(base, ${P}_${NAME} + 4u * i);
}
"""

WRITE_WORD = """
static inline void ${p}_write_${name}(uintptr_t base, uint32_t value)
{
    ${P}_WRITE(base, ${P}_${NAME}, value);
}
"""

WRITE_WORDS = """
static inline void ${p}_write_${name}(uintptr_t base, const uint32_t words[${P}_${NAME}_WORDS])
{
    for (uint32_t i = 0; i < ${P}_${NAME}_WORDS; i++)
        ${P}_WRITE(base, ${P}_${NAME} + 4u * i, words[i]);
}
"""

NEXT_PROBE = """
typedef struct {
    uint32_t ${context};
    uint32_t port;
    uint32_t channel;
} ${p}_probe;

// Takes one observation of a probe. `user` is passed on as it is.
typedef uint8_t (*${p}_measure)(void *user, const ${p}_probe *probe);

// Gets what to measure next. Returns false if no run is under way.
static inline bool ${p}_next_probe(uintptr_t base, ${p}_probe *probe)
{
    if (!${p}_busy(base))
        return false;
    ${gets_context};
    probe->port = ${port};
    probe->channel = ${channel};
    return true;
}

// An observation in its own bits, or the highest code if it is too large. This does not branch.
static inline uint32_t ${p}_code(uint8_t observation)
{
    uint32_t highest = (1u << ${P}_OBSERVATION_BITS) - 1u;
    return (observation | (highest - observation) >> 8) & highest;
}
"""

OBSERVE = """
// Gives the observation for the next probe.
static inline void ${p}_observe(uintptr_t base, uint8_t observation)
{
    ${P}_WRITE(base, ${P}_OBS_DATA, ${p}_code(observation));
}

// A whole run from the CPU, which measures each probe that the core asks for.
static inline void ${p}_run(uintptr_t base, ${p}_measure measure, void *user)
{
    ${p}_probe probe;
    ${p}_start(base, ${P}_FROM_CPU);
    while (${p}_next_probe(base, &probe))
        ${p}_observe(base, measure(user, &probe));
}
"""

FEED = """
// Gives the next `sweeps` times ${P}_CHANNELS observations, one a byte,
// without asking for the probes. Whole words go to OBS_PACKED, and the rest one by one.
static inline void ${p}_feed(uintptr_t base, const uint8_t *observations, size_t sweeps)
{
    size_t left = sweeps * ${P}_CHANNELS;
    for (; left >= ${P}_PER_WORD; left -= ${P}_PER_WORD) {
        uint32_t word = 0;
        for (uint32_t i = 0; i < ${P}_PER_WORD; i++)
            word |= ${p}_code(*observations++) << i * ${P}_STRIDE;
        ${P}_WRITE(base, ${P}_OBS_PACKED, word);
    }
    for (; left > 0; left--)
        ${p}_observe(base, *observations++);
}
"""

OBSERVE_LANES = """
// How many channels share a value of OBS_DATA with the first of them, `channel`.
static inline uint32_t ${p}_lanes_from(uint32_t channel)
{
    return ${P}_CHANNELS - channel < ${P}_LANES ? ${P}_CHANNELS - channel : ${P}_LANES;
}

// Gives the observations of the `lanes` channels from that of the next probe on.
static inline void ${p}_observe(uintptr_t base, const uint8_t *observations, uint32_t lanes)
{
    uint32_t words[${P}_OBS_DATA_WORDS] = {0};
    for (uint32_t bit = 0; bit < lanes * ${P}_OBSERVATION_BITS; bit++) {
        uint32_t code = ${p}_code(observations[bit / ${P}_OBSERVATION_BITS]);
        words[bit / 32u] |= (code >> bit % ${P}_OBSERVATION_BITS & 1u) << bit % 32u;
    }
    for (uint32_t i = 0; i < ${P}_OBS_DATA_WORDS; i++)
        ${P}_WRITE(base, ${P}_OBS_DATA + 4u * i, words[i]);
}

// A whole run from the CPU, which measures each probe that the core asks for.
static inline void ${p}_run(uintptr_t base, ${p}_measure measure, void *user)
{
    ${p}_probe probe;
    ${p}_start(base, ${P}_FROM_CPU);
    while (${p}_next_probe(base, &probe)) {
        uint8_t observations[${P}_LANES];
        uint32_t lanes = ${p}_lanes_from(probe.channel);
        for (uint32_t lane = 0; lane < lanes; lane++, probe.channel++)
            observations[lane] = measure(user, &probe);
        ${p}_observe(base, observations, lanes);
    }
}
"""

FEED_LANES = """
// Gives the next `sweeps` times ${P}_CHANNELS observations, one a byte and from channel 0 on,
// without asking for the probes.
static inline void ${p}_feed(uintptr_t base, const uint8_t *observations, size_t sweeps)
{
    for (; sweeps > 0; sweeps--, observations += ${P}_CHANNELS)
        for (uint32_t channel = 0; channel < ${P}_CHANNELS; channel += ${P}_LANES)
            ${p}_observe(base, observations + channel, ${p}_lanes_from(channel));
}
"""

QUERY_KNOWN = """
// Whether the run is done, and can answer the query that was written.
static inline bool ${p}_query_known(uintptr_t base)
{
    return (${P}_READ(base, ${P}_STATUS) & ${P}_STATUS_QUERY_KNOWN) != 0;
}
"""

RESULT_BIT = """
// One bit of ${NAME}. It is 0 until the run is done, and past the last index.
static inline bool ${p}_${name}(uintptr_t base, ${parameters})
{
    if (${is_past})
        return false;
    ${steps}return (${P}_READ(base, ${P}_${NAME} + i / 32u * 4u) >> i % 32u & 1u) != 0;
}
"""
