"""Reading conditions, against Python's own reading of them."""

import ast
import random
import re

import awale as aw
import pytest
from support import CONDITIONS, random_condition, random_position


class Row(list):
    def __getitem__(self, index):
        return super().__getitem__(index % len(self))


class AsTruths(ast.NodeTransformer):
    """In a condition, `and` and `or` give 1 or 0, and not one of their operands."""

    def visit_BoolOp(self, node):
        return ast.Call(ast.Name("bool", ast.Load()), [self.generic_visit(node)], [])


def in_python(text, position, origin):
    pits, obs = position.rules.pits, position.observation().tolist()
    names = {"pits": pits, "own": Row(obs[:pits]), "opponent": Row(obs[pits:-2])}
    names |= {"own_captured": obs[-2], "opponent_captured": obs[-1]}
    names |= {"origin": origin, "lifted": obs[origin]}
    tree = ast.fix_missing_locations(AsTruths().visit(ast.parse(text, mode="eval")))
    return eval(compile(tree, "condition", "eval"), names)


def test_a_condition_means_what_python_makes_of_it():
    rng, answers = random.Random(0), []
    for _ in range(1500):
        text = random_condition(rng, [*CONDITIONS["end_if"], "origin", "lifted"], depth=2)
        plain = aw.Rules(pits=rng.randint(2, 8), must_feed=False, stop_at_majority=False)
        if len(text) > 200:
            continue
        rules = plain.replace(move_if=text)
        assert rules == plain.replace(move_if=f"( {text.replace(' ', '  ')})")
        for position in random_position(rng, plain), random_position(rng, plain):
            legal = aw.Position(str(position), rules).legal_moves()
            for move in position.legal_moves():
                answers.append(move in legal)
                for spelling in text, rules.move_if:
                    assert bool(in_python(spelling, position, move)) == answers[-1], text
    assert 0.3 < sum(answers) / len(answers) < 0.7


@pytest.mark.filterwarnings("ignore:invalid decimal literal")
def test_whatever_is_accepted_is_python():
    rng, accepted = random.Random(1), 0
    pieces = [*"()[],-+*%<>=!012 ", "not ", " in ", " and ", "//", "pits", "own", "sum", "True"]
    for _ in range(5000):
        tokens = re.findall(r"\w+ ?|.", random_condition(rng, CONDITIONS["end_if"]))
        at = rng.randrange(len(tokens))
        tokens[at : at + rng.randint(0, 2)] = rng.choices(pieces, k=rng.randint(0, 2))
        text = "".join(tokens)
        try:
            rules = aw.Rules(end_if=text, stop_at_majority=False)
        except aw.RulesError:
            continue
        accepted += 1
        position = random_position(rng, rules)
        ended = position.outcome is not None and position.outcome.reason == aw.Reason.condition
        assert bool(in_python(text.strip(), position, 0)) == ended, text
    assert accepted > 500


@pytest.mark.parametrize(
    ("text", "column", "message"),
    [
        ("0 < pti", 5, 'unknown name "pti": did you mean "pit"?'),
        ("mine and true", 10, 'did you mean "True"?'),
        ("pit > 0 or taken", 12, "this condition has no taken: it has own, opponent, pits,"),
        ("pit = 0", 5, 'write "==" in place of "="'),
        ("pit > 0 && mine", 9, 'write "and" in place of "&&"'),
        ("!mine", 1, 'write "not" in place of "!"'),
        ("count ≥ 2", 7, 'write ">=" in place of "≥"'),
        ("count / 2", 7, 'write "//" in place of "/"'),
        ("count % pits", 9, "the divisor must be written as a number above 0"),
        ("count // 0", 10, "the divisor must be written as a number above 0"),
        ("count > 02", 9, "without a leading zero"),
        ("count > 2.5", 9, '"2.5" is not a whole number'),
        (f"count < {2**63}", 9, "fits 64 bits"),
        ("count in [2, 3]", 10, "in needs a tuple, such as (2, 3) or (2,)"),
        ("count in (2)", 10, "in needs a tuple"),
        ("count in (2, pit)", 14, "a tuple holds only numbers"),
        ("count == (2, 3)", 10, "a tuple can only follow in or not in"),
        ("own > 3", 1, "own is a whole row: write own[0] or sum(own)"),
        ("max(pit, 2)", 5, "write max(own) or max(opponent)"),
        ("(pit > 0", 9, 'it ends where ")" should follow'),
        ("pit >", 6, "it ends where a number or a name should follow"),
        ("", 1, "it ends where a number or a name should follow"),
        ("__import__('os')", 1, 'unknown name "__import__"'),
        ("(" * 101 + "pit" + ")" * 101, 101, "too deep: at most 100 brackets"),
        (" + ".join(["pit"] * 35), 201, "too long: a condition has at most 200 characters"),
        ("pit" + "+1" * 1_000_000, 203, "too long"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_condition_is_pointed_at(text, column, message):
    with pytest.raises(aw.RulesError) as caught:
        aw.Rules(capture_if=text)
    first, shown, caret = str(caught.value).split("\n")
    assert first.startswith(f"capture_if cannot be read at column {column}: ")
    assert message in first
    assert shown[caret.index("^") :][:3] == text[column - 1 :][:3]


@pytest.mark.parametrize("option", CONDITIONS)
def test_each_condition_has_its_own_names(option):
    for name in {name for names in CONDITIONS.values() for name in names}:
        if name in CONDITIONS[option]:
            assert getattr(aw.Rules(**{option: name}), option) == name
        else:
            with pytest.raises(aw.RulesError, match=f"this condition has no {name}"):
                aw.Rules(**{option: name})


def test_the_limit_on_length_applies_to_the_one_spelling():
    text = " + ".join(["pit"] * 33) + " > 100"
    assert len(text) == 201
    assert len(aw.Rules(prefer=text[:-1].replace(" ", " " * 9)).prefer) == 200
    with pytest.raises(aw.RulesError, match="this one has 201"):
        aw.Rules(prefer=text.replace(" ", ""))
