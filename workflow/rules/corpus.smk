# Needs the user's files or URLs. Makes a checked corpus with its splits.

DOWNLOAD = Stage("download")
READ = Stage("read")
CORPUS = Stage("corpus")


def reading_seconds(task):
    local_mb = sum(path.stat().st_size for path in task.files) / 10**6
    return SECONDS_PER_SOURCE_MB * (local_mb + megabytes(task.inputs) / task.n_shares)


rule download:
    """Fetch a URL on the submitting host, since compute nodes are often offline."""
    output:
        directory("work/{corpus}/download/{step}/{share}"),
    log:
        "logs/{corpus}/download/{step}/{share}.log",
    benchmark:
        "logs/{corpus}/download/{step}/{share}.tsv"
    localrule: True
    resources:
        mem_mb=DOWNLOAD.mem_mb(),
        runtime=DOWNLOAD.runtime(),
    params:
        name=DOWNLOAD.configuration,
        stamp=DOWNLOAD.stamp,
    message:
        "download for {params.name}"
    shell:
        "{workflow.geovw_job:q} download --job {output:q} > {log:q} 2>&1"


rule read:
    """Stream a share of the user's files, or of a download, into the document schema."""
    input:
        download=READ.needs("download"),
    output:
        directory("work/{corpus}/read/{step}/{share}"),
    log:
        "logs/{corpus}/read/{step}/{share}.log",
    benchmark:
        "logs/{corpus}/read/{step}/{share}.tsv"
    resources:
        mem_mb=READ.mem_mb(),
        runtime=READ.runtime(reading_seconds),
    params:
        name=READ.configuration,
        stamp=READ.stamp,
    message:
        "read for {params.name}"
    shell:
        "{workflow.geovw_job:q} read --download {input.download:q} --job {output:q} > {log:q} 2>&1"


rule corpus:
    """Prepare the documents and assign their splits."""
    input:
        read=CORPUS.needs("read"),
    output:
        directory("work/{corpus}/corpus/{step}/{share}"),
    log:
        "logs/{corpus}/corpus/{step}/{share}.log",
    benchmark:
        "logs/{corpus}/corpus/{step}/{share}.tsv"
    resources:
        mem_mb=CORPUS.mem_mb(read=0.3),
        runtime=CORPUS.runtime(),
    params:
        name=CORPUS.configuration,
        stamp=CORPUS.stamp,
    message:
        "corpus for {params.name}"
    shell:
        "{workflow.geovw_job:q} corpus --read {input.read:q} --job {output:q} > {log:q} 2>&1"
