"""Every graph algorithm, and questions in keywords."""

from bench.width.files import write_social_graph
from bench.width.people import PREFIXES, people
from bench.width.trial import Trial

_SOURCE, _ENDS = ["--source", "0x1"], ["--source", "0x1", "--target", "0x1388"]
_ALGORITHMS = {
    "pagerank": [],
    "badrank": ["--seed", "spam=0x1", "--seed", "trusted=0x2"],
    "bfs": _SOURCE,
    "shortest_paths": _SOURCE,
    "st_connectivity": _ENDS,
    "st_set_connectivity": _ENDS,
    "weak_components": [],
    "strong_components": [],
    "label_propagation": [],
    "louvain": [],
    "community_detection_PLM": [],
    "partition": [],
    "betweenness_centrality": ["--param", "starts=8"],
    "k_core": [],
    "triangles": [],
    "vertex_triangles": [],
    "triangle_list": [],
    "triangle_counting": [],
    "vertex_triangle_counting": [],
    "triangle_finding": [],
    "clustering_coefficient": [],
    "mutual_friends": [],
    "friend_suggestions": [],
}
_INVOKE = (
    "SELECT (MAX(?rank) AS ?most) { CONSTRUCT { ?a :knows ?b } WHERE { ?a :knows ?b ; :age ?age "
    "FILTER(?age < 80) } INVOKE <urn:hopgraph:graph:pagerank>() PRODUCING ?vertex ?rank }"
)
_QUESTIONS = ["people", "forums by moderator", "posts liked by female people", "longest comments"]


def algorithms(trial: Trial) -> None:
    with people(trial) as deployment:
        run = ["run", "--server", deployment.grpc, "--edges", "knows", "--format", "tsv"]
        for name, options in _ALGORITHMS.items():
            trial.command(name, *run, name, *options)
        trial.command("weak_components --write", *run, "weak_components", "--write", "component")
        with trial.step("INVOKE"):
            deployment.client.query(PREFIXES + _INVOKE)


def ask(trial: Trial) -> None:
    with trial.deployment() as deployment:
        deployment.load(write_social_graph(trial))
        for words in _QUESTIONS:
            trial.command(words, "ask", "--server", deployment.grpc, words)
