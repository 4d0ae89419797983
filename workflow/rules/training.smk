# Needs the corpus and its features. Makes the cells, and the weights or counts that rank them.

from geovw.grids.tree import Tree
from geovw.runtime.files import read_json
from geovw.runtime.store import load
from geovw.training.memory import Problem, fit_mb, fit_seconds
from geovw.training.problems import batch_parents

SECONDS_PER_VECTORS_MB = 3
GRID = Stage("grid")
FIT = Stage("fit")
EMBED = Stage("embed")
COUNTS = Stage("counts")


def problems(task):
    """The sizes of a fit's parents, if their documents are of the usual length and share as few features as can be."""
    if not all(folder.exists() for folder in task.inputs):
        return
    tree, vectors = load(task.folder("grid"), "tree", Tree), read_json(task.folder("features") / "vectors.json")
    n_documents, n_children = tree.n_documents.tolist(), tree.n_children.tolist()
    for parent in batch_parents(tree, task.share, task.n_shares, root=task.step["root"]):
        n_entries = vectors["n_entries"] * n_documents[parent] // n_documents[0]
        yield Problem(n_documents[parent], n_children[parent], min(n_entries, vectors["n_features"]), n_entries)


def fit_mem_mb(wildcards, attempt):
    task = FIT.task(wildcards)
    return capped_mb(PROCESS_MB + megabytes(task.inputs) + fit_mb(list(problems(task)), task.settings), attempt)


rule grid:
    """Divide the training points into a tree of cells."""
    input:
        corpus=GRID.needs("corpus"),
    output:
        directory("work/{corpus}/grid/{step}/{share}"),
    log:
        "logs/{corpus}/grid/{step}/{share}.log",
    benchmark:
        "logs/{corpus}/grid/{step}/{share}.tsv"
    resources:
        mem_mb=GRID.mem_mb(corpus=6.0),
        runtime=GRID.runtime(),
    params:
        name=GRID.configuration,
        stamp=GRID.stamp,
    message:
        "grid for {params.name}"
    shell:
        "{workflow.geovw_job:q} grid --corpus {input.corpus:q} --job {output:q} > {log:q} 2>&1"


rule fit:
    """Write a .vw file and train a VW model for the root, or for each parent of a batch."""
    input:
        features=FIT.needs("features"),
        grid=FIT.needs("grid"),
    output:
        directory("work/{corpus}/fit/{step}/{share}"),
    log:
        "logs/{corpus}/fit/{step}/{share}.log",
    benchmark:
        "logs/{corpus}/fit/{step}/{share}.tsv"
    # The root is the longest single fit, so it starts first.
    priority: lambda wildcards: 2 if FIT.task(wildcards).step["root"] else 1
    resources:
        mem_mb=fit_mem_mb,
        runtime=FIT.runtime(lambda task: fit_seconds(list(problems(task)), task.settings)),
    params:
        name=FIT.configuration,
        stamp=FIT.stamp,
    message:
        "fit for {params.name}"
    shell:
        "{workflow.geovw_job:q} fit --features {input.features:q} --grid {input.grid:q} "
        "--max-memory-mb {workflow.geovw_max_memory_mb} --job {output:q} > {log:q} 2>&1"


rule embed:
    """Fit word embeddings and a softmax over a flat grid's cells."""
    input:
        features=EMBED.needs("features"),
        grid=EMBED.needs("grid"),
    output:
        directory("work/{corpus}/embed/{step}/{share}"),
    log:
        "logs/{corpus}/embed/{step}/{share}.log",
    benchmark:
        "logs/{corpus}/embed/{step}/{share}.tsv"
    threads: 4
    resources:
        mem_mb=EMBED.mem_mb(features=12.0),
        runtime=EMBED.runtime(lambda task: SECONDS_PER_VECTORS_MB * task.settings.passes * megabytes(task.inputs)),
    params:
        name=EMBED.configuration,
        stamp=EMBED.stamp,
    message:
        "embed for {params.name}"
    shell:
        "{workflow.geovw_job:q} embed --features {input.features:q} --grid {input.grid:q} "
        "--job {output:q} > {log:q} 2>&1"


rule counts:
    """Count each cell's words, for Naive Bayes and KL divergence."""
    input:
        corpus=COUNTS.needs("corpus"),
        tokens=COUNTS.needs("tokens"),
        features=COUNTS.needs("features"),
        grid=COUNTS.needs("grid"),
    output:
        directory("work/{corpus}/counts/{step}/{share}"),
    log:
        "logs/{corpus}/counts/{step}/{share}.log",
    benchmark:
        "logs/{corpus}/counts/{step}/{share}.tsv"
    resources:
        mem_mb=COUNTS.mem_mb(tokens=3.0),
        runtime=COUNTS.runtime(),
    params:
        name=COUNTS.configuration,
        stamp=COUNTS.stamp,
    message:
        "counts for {params.name}"
    shell:
        "{workflow.geovw_job:q} counts --corpus {input.corpus:q} --tokens {input.tokens:q} "
        "--features {input.features:q} --grid {input.grid:q} --job {output:q} > {log:q} 2>&1"
