# Needs the user's files or URLs. Makes a checked corpus with its splits.

DOWNLOAD = RULES.of("download")
READ = RULES.of("read")
CORPUS = RULES.of("corpus")


rule download:
    """Fetch a URL on the submitting host, since compute nodes are often offline."""
    input:
        DOWNLOAD.inputs,
    output:
        directory(DOWNLOAD.output),
    localrule: True
    resources:
        mem_mb=DOWNLOAD.mem_mb,
        runtime=DOWNLOAD.runtime,
    params:
        job=DOWNLOAD.folder,
        stamp=DOWNLOAD.stamp,
    shell:
        RUN_JOB


rule read:
    """Stream one input file into the document schema."""
    input:
        READ.inputs,
    output:
        directory(READ.output),
    resources:
        mem_mb=READ.mem_mb,
        runtime=READ.runtime,
    params:
        job=READ.folder,
        stamp=READ.stamp,
    shell:
        RUN_JOB


rule corpus:
    """Prepare the documents and assign their splits."""
    input:
        CORPUS.inputs,
    output:
        directory(CORPUS.output),
    resources:
        mem_mb=CORPUS.mem_mb,
        runtime=CORPUS.runtime,
    params:
        job=CORPUS.folder,
        stamp=CORPUS.stamp,
    shell:
        RUN_JOB
