"""The engines under comparison, by name."""

from bench.engines import hopgraph
from bench.engines.base import CORES, Engine, Resources
from bench.engines.dgraph import Dgraph
from bench.engines.ladybug import Ladybug
from bench.engines.sparql_peers import Oxigraph, Virtuoso

__all__ = ["CORES", "ENGINES", "Engine", "Resources"]

# In the order in which they run.
ENGINES: dict[str, type[Engine]] = {
    "hopgraph": hopgraph.Hopgraph,
    "under-writes": hopgraph.HopgraphUnderWrites,
    "quiet": hopgraph.HopgraphQuiet,
    "all-cores": hopgraph.HopgraphOnAllCores,
    "one-core": hopgraph.HopgraphOnOneCore,
    "little-memory": hopgraph.HopgraphInLittleMemory,
    "load-in-2gib": hopgraph.HopgraphIn2Gib,
    "cluster": hopgraph.HopgraphCluster,
    "virtuoso": Virtuoso,
    "oxigraph": Oxigraph,
    "ladybug": Ladybug,
    "hopgraph-dql": hopgraph.HopgraphDql,
    "dgraph": Dgraph,
}
