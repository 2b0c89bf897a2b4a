"""Oxigraph and Virtuoso, each loaded and tuned as its own manual advises."""

import re
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from bench.engines.base import CORES, Engine, Resources, run, start_listening, timed
from bench.results import Load
from bench.sessions import Session, SparqlSession
from tests.integration.harness import Process, free_address


class Oxigraph(Engine):
    """It has no memory setting, and reads through the page cache."""

    PROGRAM = Path(sys.executable).parent / "oxigraph"

    def __init__(self, folder: Path, resources: Resources) -> None:
        super().__init__(folder, resources)
        self.address = free_address()
        self.url = f"http://{self.address}"
        self.location = f"--location={folder / 'data'}"
        command = [str(self.PROGRAM), "serve-read-only", self.location, f"--bind={self.address}"]
        self.process = Process("oxigraph", command, folder)

    def version(self) -> str:
        return run(self.PROGRAM, "--version").split()[-1]

    def load(self, file: Path) -> Load:
        seconds = timed(lambda: run(self.PROGRAM, "load", self.location, "--file", file))
        run(self.PROGRAM, "optimize", self.location)  # Speeds up its queries; not charged for.
        return self._loaded(seconds, self.folder / "data")

    def start(self) -> None:
        start_listening(self.process, self.address)

    def connect(self, limit: float) -> Session:
        return SparqlSession(self.url, "/query", {}, limit)

    def kill(self) -> None:
        self.process.kill()


class Virtuoso(Engine):
    GRAPH = "urn:benchmark"
    PAGE_BYTES = 8192
    # Reads the tables into its buffers, which are empty after every start.
    PREHEAT = (
        "select max(S), max(P), count(G), sum(isiri_id(O)) from RDF_QUAD table option (index {})"
    )

    def __init__(self, folder: Path, resources: Resources) -> None:
        super().__init__(folder, resources)
        self.sql, self.http = free_address(), free_address()
        self.url = f"http://{self.http}"
        self.process = Process("virtuoso", ["virtuoso-t", "+foreground"], folder)

    def version(self) -> str:
        return str(re.findall(r"Version (\S+)", run("virtuoso-t", "-?", check=False))[0])

    def load(self, file: Path) -> Load:
        # It loads one file on one core, so it gets a piece for each. Splitting is not charged for.
        pieces = self.folder / "pieces"
        pieces.mkdir()
        run("split", f"--number=l/{CORES}", "--additional-suffix=.nt", file, f"{pieces}/")
        self.start()

        def bulk_load() -> None:
            self._execute(f"ld_dir('{pieces}', '*.nt', '{self.GRAPH}')")
            with ThreadPoolExecutor(CORES) as pool:
                list(pool.map(self._execute, ["rdf_loader_run()"] * CORES))
            self._execute("checkpoint")

        seconds = timed(bulk_load)
        shutil.rmtree(pieces)
        pages, free = re.findall(r"(\d+) pages, (\d+) free", self._execute("status()"))[0]
        used_bytes = (int(pages) - int(free)) * self.PAGE_BYTES
        size = (self.folder / "virtuoso.db").stat().st_size
        return replace(self._loaded(seconds), store_bytes=size, used_bytes=used_bytes)

    def start(self) -> None:
        # Two thirds of the memory go to 8 kB buffers, and a quarter to queries.
        buffers = self.megabytes * 85
        settings = (Path(__file__).parent / "virtuoso.ini").read_text()
        (self.folder / "virtuoso.ini").write_text(
            settings.format(
                sql=self.sql,
                http=self.http,
                folder=self.folder,
                cores=CORES,
                buffers=buffers,
                dirty_buffers=buffers * 3 // 4,
                query_megabytes=self.megabytes // 4,
            )
        )
        start_listening(self.process, self.http)
        for index in ("RDF_QUAD", "RDF_QUAD_POGS"):
            self._execute(self.PREHEAT.format(index))
        self._execute("select max(length(RO_VAL)) from RDF_OBJ table option (index RDF_OBJ)")
        for index in ("RDF_IRI", "DB_DBA_RDF_IRI_UNQC_RI_ID"):
            self._execute(f"select max(length(RI_NAME)) from RDF_IRI table option (index {index})")

    def connect(self, limit: float) -> Session:
        return SparqlSession(self.url, "/sparql", {"default-graph-uri": self.GRAPH}, limit)

    def kill(self) -> None:
        self.process.kill()
        (self.folder / "virtuoso.lck").unlink(missing_ok=True)

    def _execute(self, statement: str) -> str:
        # "dba" is the account and the password of every new database.
        output = run("isql-vt", self.sql, "dba", "dba", f"exec={statement};")
        if "*** Error" in output:
            raise ChildProcessError(output)
        return output
