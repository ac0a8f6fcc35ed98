"""From files to results, beside the script or tool that a lab would otherwise use."""

import pandas as pd

from engine.core.folders import EXAMPLES
from tests.benchmarks import inputs
from tests.benchmarks.measure import fastest, process, report
from tests.helpers import batch

WINDOW_PEERS = {
    "Polars": """
import polars as pl, sys
rows = pl.scan_csv(sys.argv[1], separator="\\t", skip_rows=1, has_header=False, new_columns=list("cseqmu"))
windows = rows.group_by("c", pl.col("s") // 300).agg(pl.sum("m"), pl.sum("u")).filter(pl.col("m") + pl.col("u") >= 30)
windows.select("c", "s", pl.col("m") / (pl.col("m") + pl.col("u"))).collect(engine="streaming")
""",
    "DuckDB": """
import duckdb, sys
duckdb.sql(f'''create table w as select c, s // 300, sum(m) / sum(m + u)
    from read_csv('{sys.argv[1]}', delim='\\t', skip=1, names=['c', 's', 'e', 'q', 'm', 'u'])
    group by all having sum(m + u) >= 30''')
""",
}
INDEX_SCRIPT = """
import pandas as pd, sys
table = pd.read_csv(sys.argv[1], sep="\\t", index_col=0, skiprows=int(sys.argv[2]))
genera = table.drop(columns="taxonomy").groupby(table.taxonomy.str.extract(r"g__(\\w+)")[0]).sum()
weights = pd.Series({"Porphyromonas": 12.65, "Aerococcus": 9.32, "Anaerococcus": 7.22, "Sphingomonas": -8.55}) / 70.03
print((genera / genera.sum()).mul(weights, axis=0).sum())
"""


def plates():
    for columns in (35, 5):
        path = inputs.plate_workbook(columns)
        ours, theirs = (
            fastest(lambda p=path: batch(p), 15),
            fastest(lambda p=path: pd.read_excel(p, engine="calamine"), 15),
        )
        report(f"384-well workbook of {columns} columns to calls, warm", ours, "read_excel (calamine) alone", theirs)


def tables():
    for name, path, title_lines in (
        ("the example", EXAMPLES / "urobiome" / "otu-table.tsv", 1),
        ("10,000 × 150", inputs.otu_table(10_000, 150), 0),
        ("100,000 × 150", inputs.otu_table(100_000, 150), 0),
    ):
        (ours, memory), (theirs, their_memory) = (
            process("main.py", "score", path),
            process("-c", INDEX_SCRIPT, path, title_lines),
        )
        report(
            f"`score`, OTU table, {name}", ours, "pandas script", theirs, f"{memory:.0f} MB against {their_memory:.0f}"
        )
    path = inputs.otu_table(10_000, 150, ".xlsx")
    report(
        "OTU workbook, 10,000 × 150, to calls, warm",
        fastest(lambda: batch(path)),
        "read_excel (calamine) alone",
        fastest(lambda: pd.read_excel(path, engine="calamine")),
    )


def cpgs():
    for zipped in (True, False):
        path = inputs.cpg_counts(zipped)
        ours, memory = process("main.py", "score", path)
        peers = {name: process("-c", script, path) for name, script in WINDOW_PEERS.items()}
        best = min(peers, key=peers.get)
        report(
            f"`score`, 28 million CpGs, {'gzipped' if zipped else 'plain'}",
            ours,
            best,
            peers[best][0],
            f"{memory:.0f} MB against {peers[best][1]:.0f}",
        )


BENCHMARKS = (plates, tables, cpgs)
