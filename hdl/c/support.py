"""The C that the rules and the interface are built on. It is the same for every program."""

_PLAIN_WORDS = """\
static inline NAME_word NAME_less(NAME_word a, NAME_word b) { return a < b; }
static inline NAME_word NAME_equal(NAME_word a, NAME_word b) { return a == b; }
static inline NAME_word NAME_choose(NAME_word condition, NAME_word if_one, NAME_word if_zero) {
  return condition ? if_one : if_zero;
}"""

_SECRET_WORDS = """\
// A compiler that saw that a word is 0 or 1 could branch on it. It cannot see through `volatile`.
static inline NAME_word NAME_opaque(NAME_word word) {
  volatile NAME_word hidden = word;
  return hidden;
}
static inline NAME_word NAME_top_bit(NAME_word word) {
  return NAME_opaque(NAME_opaque(word) >> (8 * sizeof word - 1));
}
static inline NAME_word NAME_less(NAME_word a, NAME_word b) {
  return NAME_top_bit((~a & b) | ((~a | b) & (a - b)));  // The borrow of a - b.
}
static inline NAME_word NAME_equal(NAME_word a, NAME_word b) { return NAME_less(a ^ b, 1u); }
static inline NAME_word NAME_choose(NAME_word condition, NAME_word if_one, NAME_word if_zero) {
  return if_zero ^ ((if_one ^ if_zero) & NAME_opaque(0u - condition));
}"""

_MINUS = """
static inline NAME_word NAME_minus(NAME_word a, NAME_word b) {
  return NAME_choose(NAME_less(a, b), 0u, a - b);
}"""

_SCAN = """\
// This is row[index], found by reading every entry so that no address depends on the index.
static inline NAME_word NAME_scan_KIND(const KIND_t *row, NAME_word size, NAME_word index) {
  NAME_word entry = 0;
  for (NAME_word at = 0; at < size; at++) entry |= NAME_choose(NAME_equal(at, index), row[at], 0u);
  return entry;
}"""

MOVE = """\
// What an observation does to a rule. Bit i of the fold flips the stage's decision i.
typedef struct {
  NAME_word state, fold, ends;
} NAME_move;"""

# These take the data and not the state. GCC merges equal functions of two headers, and would then
# warn that one header's state is smaller than the other's.
DATA_ACCESS = """\
static inline NAME_word NAME_read(const uint8_t *data, uint32_t offset, uint32_t width) {
  NAME_word word = 0;
  for (uint32_t got = 0; got < width; got += 8 - (offset + got) % 8) {
    word |= (NAME_word)(data[(offset + got) / 8] >> (offset + got) % 8) << got;
  }
  return width < 8 * sizeof word ? word & (((NAME_word)1 << width) - 1) : word;
}

// The word must have no more than `width` bits.
static inline void NAME_flip(uint8_t *data, uint32_t offset, uint32_t width, NAME_word word) {
  for (uint32_t put = 0; put < width; put += 8 - (offset + put) % 8) {
    data[(offset + put) / 8] ^= (uint8_t)(word >> put << (offset + put) % 8);
  }
}

static inline NAME_word NAME_current(const NAME_state *s) {
  return NAME_read(s->data, NAME_stages[s->stage].offset, NAME_stages[s->stage].width);
}

static inline void NAME_flip_mask(uint8_t *data, uint32_t mask, NAME_word flips) {
  const NAME_word all = NAME_choose(flips, 0xffu, 0u);
  for (uint32_t term = NAME_mask_starts[mask]; term < NAME_mask_starts[mask + 1]; term++) {
    data[NAME_term_bytes[term]] ^= (uint8_t)(NAME_term_bits[term] & all);
  }
}

// An output is the parity of the data under its mask.
static inline int NAME_output(const uint8_t *data, uint32_t output) {
  const uint32_t mask = output / 2;
  uint32_t sum = output % 2;
  for (uint32_t term = NAME_mask_starts[mask]; term < NAME_mask_starts[mask + 1]; term++) {
    sum ^= (uint32_t)(data[NAME_term_bytes[term]] & NAME_term_bits[term]);
  }
  sum ^= sum >> 4;
  sum ^= sum >> 2;
  return (int)((sum ^ sum >> 1) & 1u);
}

static inline int NAME_readable(const NAME_state *s, uint32_t index, uint32_t count) {
  return NAME_done(s) && index < count;
}"""

_NUMBER_ORDER = """\
static inline int NAME_order(uint32_t place, NAME_query query) {
  const NAME_query context = NAME_contexts[place];
  return (context > query) - (context < query);
}"""

_ARRAY_ORDER = """\
static inline int NAME_order(uint32_t place, NAME_query query) {
  for (uint32_t word = NAME_CONTEXT_WORDS; word--;) {
    const uint32_t own = NAME_contexts[place][word];
    if (own != query[word]) return own < query[word] ? -1 : 1;
  }
  return 0;
}"""

_QUERY_PLACE = """

// The query's place among the contexts that can be answered, or else their number.
static inline uint32_t NAME_query_place(NAME_query query) {
  uint32_t low = 0, high = NAME_QUERIES;
  while (low < high) {
    const uint32_t middle = (low + high) / 2;
    const int order = NAME_order(middle, query);
    if (order == 0) return middle;
    if (order < 0) low = middle + 1;
    else high = middle;
  }
  return NAME_QUERIES;
}"""

NEXT_PROBE = """\
static inline const NAME_probe *NAME_upcoming(const NAME_state *s) {
  return &NAME_probes[NAME_stages[s->stage].first_probe + NAME_choice(s)];
}"""


def word_functions(is_secret: bool) -> str:
    return (_SECRET_WORDS if is_secret else _PLAIN_WORDS) + _MINUS


def scan_function(kind: str) -> str:
    """For a table whose entries have this type."""
    return _SCAN.replace("KIND", kind.removesuffix("_t"))


def query_search(query_type: str) -> str:
    """A query is a number, or a pointer to its words."""
    order = _ARRAY_ORDER if query_type.endswith("*") else _NUMBER_ORDER
    return f"typedef {query_type}NAME_query;\n{order}{_QUERY_PLACE}"
