"""The report's HTML, which holds its own style and pictures."""

import io
import json
from collections.abc import Iterable, Iterator, Sequence
from html import escape

from awale._common.errors import ArgumentError
from awale._common.extras import require
from awale._common.html import text_html
from awale._common.text import printable
from awale._stats.metrics import metric_named
from awale._study import exports, plots
from awale._study.report import sentences
from awale._study.report.call import study_code
from awale._study.results import TOO_OLD, _Results

_MOST_WITH_EXAMPLES, _MOST_WITH_OPENINGS = 3, 6
# matplotlib draws in this colour, which then becomes that of the page's text.
_INK = "#010203"
_STYLE = """
:root { color-scheme: light dark }
body { font: 16px/1.5 Georgia, serif; max-width: 46em; margin: 2em auto; padding: 0 1em;
  overflow-wrap: break-word }
h1, h2, h3 { font-family: system-ui, sans-serif; line-height: 1.2; break-after: avoid }
table { border-collapse: collapse; font: 13px/1.4 system-ui, sans-serif; width: 100% }
th, td { padding: 0.2em 0.6em; text-align: right; white-space: nowrap }
th:first-child, td:first-child { text-align: left; white-space: normal; overflow-wrap: anywhere }
thead th { border-bottom: 1px solid }
tbody th { padding-top: 0.7em }
figure { margin: 1.5em 0; text-align: center }
figure, tr, pre { break-inside: avoid }
figure svg { max-width: 100%; height: auto }
figcaption { font-size: 14px; text-align: left }
pre { font-size: 12px; background: #8882; padding: 1em; white-space: pre-wrap }
.wide { overflow-x: auto }
@media print { :root { color-scheme: light } body { font-size: 10.5pt; margin: 0; max-width: none }
  details { display: none } }
"""


def as_html(study: _Results) -> str:
    if "call" not in study.settings:
        raise ArgumentError(TOO_OLD.format("a report"))
    names = list(study.variants)
    title = " and ".join(names) if len(names) < 3 else f"{names[0]} and {len(names) - 1:,} variants"
    title = text_html(f"A study of {printable(title, 120)}")
    body = "\n".join([*_rules(study), *_method(study), *_results(study), *_repeating(study)])
    return (
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{title}</title><style>{_STYLE}</style></head>\n"
        f"<body><h1>{title}</h1>\n{body}\n</body></html>\n"
    )


def _paragraphs(texts: Iterable[str]) -> Iterator[str]:
    return (f"<p>{text_html(text)}</p>" for text in texts if text.strip())


def _rules(study: _Results) -> Iterator[str]:
    variants, baseline = study.variants, study.variants[study.baseline]
    yield f"<h2>Rules</h2><h3>The baseline, {text_html(study.baseline)}</h3>"
    yield from _sections(baseline.describe())
    for label, rules in variants.items():
        if label != study.baseline:
            yield f"<h3>{text_html(label)}</h3>"
            yield from _sections(rules.describe(baseline))


def _sections(description: str) -> Iterator[str]:
    """A paragraph for each heading and its list."""
    for section in description.split("\n\n"):
        heading, *items = map(text_html, section.split("\n- "))
        yield f"<p><b>{heading}.</b> {' '.join(items)}</p>" if items else f"<p>{heading}</p>"


def _method(study: _Results) -> Iterator[str]:
    yield "<h2>Method</h2>"
    yield from _paragraphs(sentences.method(study))
    yield from _paragraphs(f"Caution: {warning}." for warning in study.warnings)


def _results(study: _Results) -> Iterator[str]:
    yield "<h2>Results</h2>"
    yield from _paragraphs(exports.verdicts(study))
    rows, others = exports.rows_of(study), [v for v in study.variants if v != study.baseline]
    for agent in study.agents:
        yield f"<h3>{text_html(agent)}</h3>" * (len(study.agents) > 1)
        yield from _paragraphs(sentences.findings(study, agent))
        heads = ["", "estimate", "interval", "difference", "interval", "p (Holm)"]
        table = [f"<thead>{_row(heads if others else heads[:3], 'th')}</thead><tbody>"]
        for name in exports.shown(study, agent):
            table.append(_row([metric_named(name).title], "th"))
            found = (rows.get((variant, agent, name)) for variant in study.variants)
            table += [_row(exports.text_cells(row)) for row in found if row]
        yield f'<div class="wide"><table>{"".join(table)}</tbody></table></div>'
    headline = study._worth_showing()[:6]
    yield _figure(study, "estimates", headline, "Each metric under each rule set.")
    if others:
        yield _figure(study, "contrasts", headline, "Each variant minus the baseline.")
    has_one_start = not isinstance(study.settings.get("start"), dict)
    if has_one_start and len(study._cells) <= _MOST_WITH_OPENINGS:
        about = "How South scored after each first move, and how often each was chosen."
        yield _figure(study, "openings", None, about)
    agent = study.agents[-1]
    shown = [variant for variant in others if (variant, agent) in study._cells]
    if examples := [g for v in shown[:_MOST_WITH_EXAMPLES] for g in study.examples(v, agent, 2)]:
        yield "<h2>Where the rules differ</h2>"
        for game in examples:
            caption = text_html(game.comments[len(game.moves)])
            yield f"<figure>{game.svg()}<figcaption>{caption}</figcaption></figure>"


def _row(cells: Sequence[str], tag: str = "td") -> str:
    return f"<tr>{''.join(f'<{tag}>{text_html(cell)}</{tag}>' for cell in cells)}</tr>"


def _figure(study: _Results, kind: str, metrics: list[str] | None, caption: str) -> str:
    plt = require("matplotlib.pyplot", "notebook")
    colours = "text.color", "axes.edgecolor", "axes.labelcolor", "xtick.color", "ytick.color"
    style = dict.fromkeys(colours, _INK) | {"svg.fonttype": "none", "svg.hashsalt": kind}
    # Starts the backend, whose own settings would be undone if it started inside the context.
    plt.draw_if_interactive()
    with plt.rc_context(style | {"interactive": False}):
        figure, file = plots.plot(study, kind, metrics, None), io.StringIO()
        blank = dict.fromkeys(["Creator", "Date", "Format", "Type"])
        figure.savefig(file, format="svg", transparent=True, metadata=blank)
        plt.close(figure)
    svg = "<svg" + file.getvalue().partition("<svg")[2].replace(_INK, "currentColor")
    return f"<figure>{svg}<figcaption>{caption}</figcaption></figure>"


def _repeating(study: _Results) -> Iterator[str]:
    code, unnamed = study_code(study.settings)
    yield "<h2>Repeating it</h2>"
    about = f"With awale {study.settings['version']}, this call gives the same figures."
    if any("seconds=" in str(text) for text in study.settings["call"]["agents"].values()):
        about = "This call plays the study again. A budget in seconds gives other games each time."
    yield from _paragraphs([about, *(f"It cannot name everything: {text}." for text in unnamed)])
    yield f"<pre><code>{escape(code, quote=False)}</code></pre>"
    settings = escape(json.dumps(study.settings, indent=1), quote=False)
    yield f"<details><summary>Every setting and network</summary><pre>{settings}</pre></details>"
