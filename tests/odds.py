"""Brute force for experiments with their own odds. It shares no arithmetic with the product."""

import random
from collections import defaultdict
from fractions import Fraction
from itertools import product

from tallygate.model import Experiment


def value_of(text, values):
    """Python works out the expression."""
    return eval(text.replace("!", "~"), {}, values) & 1


def laws_of(table):
    """Each draw's share, and the chance of each level under a true 0 and a true 1."""
    if isinstance(table, dict) and "given_0" in table:
        rows = [list(map(Fraction, table[key])) for key in ("given_0", "given_1")]
        return [(1, [[one / sum(row) for one in row] for row in rows])]
    if isinstance(table, dict) and "rates" in table:
        shares = list(map(Fraction, table["shares"]))
        return [
            (s / sum(shares), laws_of(r)[0][1]) for s, r in zip(shares, table["rates"], strict=True)
        ]
    keys = ("zero_to_one", "one_to_zero")
    rise, fall = (Fraction(table[key] if isinstance(table, dict) else table) for key in keys)
    return [(1, [[1 - rise, rise], [fall, 1 - fall]])]


class Listed:
    """A mass maps (first values, present values, draws) to its chance."""

    def __init__(self, table):
        self.table, self.names = table, table["unknowns"]
        self.blocks = [
            block | {"noise": block.get("noise", table.get("noise"))} for block in table["schedule"]
        ]
        self.cells = [
            (block["context"], block["port"], str(block["noise"])) for block in self.blocks
        ]
        self.loss = table.get("loss", {})

    def start(self):
        laws = {
            cell: laws_of(block["noise"])
            for cell, block in zip(self.cells, self.blocks, strict=True)
        }
        mass = {}
        for bits in product((0, 1), repeat=len(self.names)):
            for draws in product(*(range(len(own)) for own in laws.values())):
                chance = Fraction(1)
                for name, bit in zip(self.names, bits, strict=True):
                    one = Fraction(self.table.get("prior", {}).get(name, "1/2"))
                    chance *= one if bit else 1 - one
                for own, draw in zip(laws.values(), draws, strict=True):
                    chance *= own[draw][0]
                mass[bits, bits, tuple(zip(laws, draws, strict=True))] = chance
        return mass

    def value(self, text, bits):
        return value_of(text, dict(zip(self.names, bits, strict=True)))

    def levels(self, index):
        return len(laws_of(self.blocks[index]["noise"])[0][1][0])

    def observe(self, mass, index, level):
        block = self.blocks[index]
        text = self.table["system"][block["context"]][self.table["ports"].index(block["port"])]
        laws = laws_of(block["noise"])
        after = {
            key: chance * laws[dict(key[2])[self.cells[index]]][1][self.value(text, key[1])][level]
            for key, chance in mass.items()
        }
        for name, rates in self.table.get("decay", {}).items():
            if name in text:
                at, before, after = self.names.index(name), after, defaultdict(Fraction)
                for (first, now, draws), chance in before.items():
                    rate = Fraction(rates.get("one_to_zero" if now[at] else "zero_to_one", 0))
                    after[first, now, draws] += chance * (1 - rate)
                    after[first, (*now[:at], 1 - now[at], *now[at + 1 :]), draws] += chance * rate
        return {key: chance for key, chance in after.items() if chance}

    def price(self, index):
        cost = self.table.get("cost", {}).get(self.blocks[index]["context"], 1)
        return Fraction(self.loss.get("observation", 0)) * Fraction(cost)

    def responses(self):
        return [
            text for query in self.table.get("queries", ()) for text in self.table["system"][query]
        ]

    def diagnosis_loss(self, answers, bits):
        truths = [self.value(text, bits) for text in self.table.get("diagnoses", ())]
        unsure = Fraction(self.loss.get("unsure", 0))
        if self.loss.get("joint"):
            return unsure if None in answers else int(list(answers) != truths)
        prices = [Fraction(self.loss.get(key, 1)) for key in ("false_alarm", "miss")]
        pairs = zip(answers, truths, strict=True)
        return sum(
            unsure if one is None else prices[truth] * (one != truth) for one, truth in pairs
        )

    def least_at_the_end(self, mass):
        firsts = defaultdict(Fraction)
        for key, chance in mass.items():
            firsts[key[0]] += chance
        options = (0, 1, None) if "unsure" in self.loss else (0, 1)
        words = product(options, repeat=len(self.table.get("diagnoses", ())))
        least = min(
            sum(c * self.diagnosis_loss(word, bits) for bits, c in firsts.items()) for word in words
        )
        for text in self.responses():
            ones = sum(chance for bits, chance in firsts.items() if self.value(text, bits))
            least += Fraction(min(ones, sum(firsts.values()) - ones), len(self.responses()))
        return least

    def least_loss(self, mass=None, index=0, seen=0, ones=0):
        """Over every way to stop and to answer."""
        mass = self.start() if mass is None else mass
        if not mass:
            return 0
        if index == len(self.blocks):
            return self.least_at_the_end(mass)
        block, options = self.blocks[index], []
        must_end = seen == block["repeats"] or abs(2 * ones - seen) == block.get("lead")
        if must_end or (seen and "observation" in self.loss):
            options.append(self.least_loss(mass, index + 1))
        if not must_end:
            later = (
                self.least_loss(self.observe(mass, index, level), index, seen + 1, ones + level)
                for level in range(self.levels(index))
            )
            options.append(self.price(index) * sum(mass.values()) + sum(later))
        return min(options)

    def runs(self, controller):
        """Each transcript that can occur, with its last state, its mass and what it paid."""
        pending = [((), controller.initial, self.start(), 0)]
        probes = [(one["context"], self.table["ports"].index(one["port"])) for one in self.blocks]
        while pending:
            transcript, state, mass, paid = pending.pop()
            if controller.finished(state):
                yield transcript, state, mass, paid
                continue
            index = controller.block(state)
            assert controller.probe(state) == probes[index]
            for level in range(self.levels(index)):
                if after := self.observe(mass, index, level):
                    step = controller.step(state, level)
                    pending.append(((*transcript, level), step, after, paid + self.price(index)))

    def figures(self, controller):
        found, diagnoses = defaultdict(Fraction), self.table.get("diagnoses", ())
        answered = defaultdict(lambda: defaultdict(Fraction))
        for transcript, state, mass, paid in self.runs(controller):
            answers = controller.readout(state).diagnosis
            shown = [
                controller.readout(state, query).response for query in self.table.get("queries", ())
            ]
            for (bits, _, draws), chance in mass.items():
                found["observations"] += chance * len(transcript)
                found["expected_loss"] += chance * (paid + self.diagnosis_loss(answers, bits))
                for query, response in zip(self.table.get("queries", ()), shown, strict=True):
                    truths = [self.value(text, bits) for text in self.table["system"][query]]
                    wrong = sum(a != b for a, b in zip(truths, response, strict=True))
                    found["vector"] += chance * bool(wrong) / len(shown)
                    for key in ("hamming", "expected_loss"):
                        found[key] += chance * wrong / len(self.responses())
                truths = [self.value(text, bits) for text in diagnoses]
                pairs = list(zip(answers, truths, strict=True))
                found["any_diagnosis"] += chance * any(one == 1 - truth for one, truth in pairs)
                for at, (answer, truth) in enumerate(pairs):
                    found["diagnosis", at] += chance * (answer == 1 - truth)
                    found["unsure", at] += chance * (answer is None)
                    found["truth", at, truth] += chance
                    found["wrong", at, truth] += chance * (answer == 1 - truth)
                    answered[at, bits, draws][answer] += chance
        for (at, _, _), chances in answered.items():
            total = sum(chances.values())
            found["two_runs_differ", at] += total - sum(one**2 for one in chances.values()) / total
        return found


def assert_same(risks, listed, experiment):
    for key in ("expected_loss", "hamming", "vector", "any_diagnosis"):
        if loss := getattr(risks, key):
            assert loss.exact == listed[key], key
    assert risks.observations == listed["observations"]
    for at in range(len(experiment.diagnoses)):
        for key in ("diagnosis", "unsure", "two_runs_differ"):
            if not (experiment.deadline and f"{key}[{at}]" in risks.reasons):
                assert getattr(risks, key)[at].exact == listed[key, at], key
        for truth, loss in enumerate((risks.false_alarm[at], risks.miss[at])):
            chance = listed["truth", at, truth]
            assert (loss and loss.exact) == (
                listed["wrong", at, truth] / chance if chance else None
            )


NOISES = [
    "1/10",
    "1/5",
    "1/4",
    {"zero_to_one": "1/20", "one_to_zero": "1/4"},
    {"zero_to_one": "0", "one_to_zero": "1/3"},
    {"rates": ["1/20", "2/5"], "shares": [3, 1]},
    {"given_0": [6, 3, 1], "given_1": [1, 2, 5]},
    {"given_0": [5, 3, 2, 0], "given_1": [1, 1, 4, 4]},
    {"given_0": [1, 4], "given_1": [3, 1]},
]


def random_table(seed, most_observations=6):
    """Any mixture of the features, small enough to list."""
    rng = random.Random(seed)
    names = list("abc")[: rng.choice((1, 1, 2, 2, 3))]

    def expression(operators):
        terms = [
            rng.choice(("", "", "!")) + one for one in rng.sample(names, rng.randint(1, len(names)))
        ]
        return f" {rng.choice(operators)} ".join(terms)

    operators = rng.choice(("^", "^", "^&|"))
    texts = [rng.choice(("", "", "!")) + name for name in names]
    texts += [expression(operators) for _ in range(4 - len(names))]
    system = {f"{at:02b}": [text] for at, text in enumerate(texts)}
    contexts = list(system)[: len(names)] + rng.sample(list(system), rng.choice((0, 0, 1)))
    if len(names) > 1 and rng.random() < 0.3:
        contexts[0] = "11"
    rng.shuffle(contexts)
    noises = rng.sample(NOISES, 2)
    schedule = [
        {"context": one, "port": "p", "repeats": 1, "noise": rng.choice(noises)} for one in contexts
    ]
    for _ in range(rng.randint(0, most_observations - len(schedule))):
        rng.choice(schedule)["repeats"] += 1
    table = {
        "name": "odds",
        "unknowns": names,
        "ports": ["p"],
        "system": system,
        "schedule": schedule,
    }
    table["diagnoses"] = [expression(operators) for _ in range(rng.choice((1, 1, 2)))]
    table["queries"] = rng.sample(list(system), rng.choice((0, 0, 1, 2)))
    table["prior"] = {name: rng.choice(("1/2", "1/10", "7/10")) for name in names}
    table["prior"][names[0]] = rng.choice(("1/3", "1/50"))
    if rng.random() < 0.35:
        rates = rng.choice(({"one_to_zero": "1/10"}, {"one_to_zero": "1/5", "zero_to_one": "1/20"}))
        table["decay"] = {rng.choice(names): rates}
    loss = rng.choice(({}, {"miss": 10}, {"miss": 3, "false_alarm": 3}, {"joint": True}))
    loss |= rng.choice(({}, {"unsure": "1/5"}, {"unsure": "1/20"}))
    loss |= rng.choice(({}, {}, {"observation": "1/100"}, {"observation": "1/1000"}))
    return table | {"loss": loss, "cost": {contexts[0]: rng.choice((1, 3))}}


def random_odds(seed, most_observations=6):
    return Experiment(**random_table(seed, most_observations))


def one_bit(noise, repeats, **keys):
    """A single hidden bit `a`, read by one block."""
    return Experiment(
        name="lone",
        unknowns=["a"],
        ports=["p"],
        system={"0": ["a"]},
        diagnoses=["a"],
        noise=noise,
        schedule=[{"repeats": repeats}],
        **keys,
    )
