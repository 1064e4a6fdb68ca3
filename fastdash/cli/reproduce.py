"""`fastdash reproduce`: one of the papers' simulations, its figure, and whether its claims hold."""

import json
from argparse import ArgumentParser, Namespace, RawDescriptionHelpFormatter
from pathlib import Path

from fastdash import schema
from fastdash.cli.study import INTERRUPTED, check_output, configure_running, run_study
from fastdash.simulation.papers import REPRODUCTIONS
from fastdash.simulation.papers.claims import VERDICTS
from fastdash.storage.export import csv_text, save


def configure(parser: ArgumentParser) -> None:
    parser.formatter_class = RawDescriptionHelpFormatter
    parser.epilog = "names:\n" + "\n".join(f"  {name:<8}{paper.title}" for name, paper in REPRODUCTIONS.items())
    parser.add_argument("name", metavar="NAME", help="One of the names below.")
    parser.add_argument("--quick", action="store_true", help="Fewer observers and trials: seconds, not minutes.")
    parser.add_argument("-o", "--output", metavar="FILE", help="Where to draw the figure (NAME.html).")
    parser.add_argument("--table", metavar="FILE", help="Also write the figure's numbers as a CSV.")
    configure_running(parser)


def run(arguments: Namespace) -> int:
    paper = REPRODUCTIONS[schema.one_of(REPRODUCTIONS)(arguments.name, "NAME")]
    output = Path(arguments.output or f"{arguments.name}.html")
    for path in filter(None, (output, arguments.table)):
        check_output(Path(path))
    studies, results = paper.studies(arguments.quick), {}
    for name, study in studies.items():
        results[name] = run_study(study, arguments, name)
        if not results[name].complete:
            break
    if len(results) < len(studies) or min(part.observers for part in results.values()) < 2:
        return INTERRUPTED

    from fastdash.views.findings import findings_page  # only now, so that the study starts at once

    findings = paper.findings(results)
    size = " ".join(f"{name}: {r.observers:,} observers, {r.checkpoints[-1]:,} trials." for name, r in results.items())
    save(output, findings_page(paper.title, size, findings), "utf-8")
    if arguments.table:
        save(arguments.table, csv_text(*findings.numbers))
    if arguments.json:
        claims = [claim._asdict() for claim in findings.claims]
        print(json.dumps({"title": paper.title, "size": size, "figure": str(output), "claims": claims}, indent=2))
    else:
        claims_text = (f"{VERDICTS[c.holds].upper():<15}{c.text}\n{'':<15}{c.result}" for c in findings.claims)
        print(paper.title, size, "", *claims_text, "", f"{findings.tally} The figure is in {output}.", sep="\n")
    return 0 if all(part.complete for part in results.values()) else INTERRUPTED
