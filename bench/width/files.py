"""Loads and exports in every format."""

import shutil
import subprocess
from pathlib import Path
from random import Random

from bench.width.trial import Trial, expect
from tests.integration.harness import ROOT, run_hopgraph


def write_social_graph(trial: Trial) -> Path:
    path = trial.folder / "social.nt"
    with path.open("w") as out:
        command = [ROOT / "build/generate_social", str(trial.size), "3"]
        subprocess.run([*map(str, command)], stdout=out, check=True)
    return path


def _count(data: Path) -> str:
    query = "SELECT (COUNT(*) AS ?n) { ?s ?p ?o }"
    return run_hopgraph("query", "--data", data, "--format", "csv", query).stdout.split()[-1]


def _round_trips(trial: Trial) -> None:
    store, copy = trial.folder / "store", trial.folder / "copy"
    graph = write_social_graph(trial)
    trial.command("load nt", "load", "--data", store, graph)
    graph.unlink()
    for ending in ("nq", "nq.gz", "nq.zst", "ttl", "trig", "owl", "rdf", "json"):
        file = trial.folder / f"export.{ending}"
        dgraphs = ending in ("rdf", "json")
        name = f"Dgraph's {ending}" if dgraphs else ending.replace("owl", "RDF/XML")
        options = ["--schema", str(trial.folder / "schema")] if dgraphs else []
        trial.command(f"export {name}", "export", "--data", store, *options, file)
        trial.command(f"load {name}", "load", "--data", copy, *options, file)
        expect(_count(copy), _count(store))
        file.unlink()
        shutil.rmtree(copy)


def _tables(trial: Trial) -> None:
    count, draw = trial.size // 10, Random(1)
    rows = (f"{n},Person {n},{draw.randrange(100)},2001-02-03" for n in range(count))
    nodes = trial.write("person.csv", ["id,name,age,born", *rows])
    pairs = [f"{draw.randrange(count)}\t{draw.randrange(count)}" for _ in range(trial.size)]
    edges = trial.write("person_knows_person.tsv", ["Person.id\tPerson.id", *pairs[: count * 5]])
    trial.command("load csv and tsv", "load", "--data", trial.folder / "tables", nodes, edges)
    edge_list = trial.write("graph.edges", pairs)
    trial.command("load an edge list", "load", "--data", trial.folder / "list", edge_list)


def files(trial: Trial) -> None:
    _round_trips(trial)
    _tables(trial)
