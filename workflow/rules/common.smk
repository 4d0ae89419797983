# Every rule runs one job of one step. geovw.pipeline.plan decides which steps a result needs and records each in
# work/{corpus}/{stage}/{digest}/step.json. A rule's stamp changes with the code and with the user's files.

import sys

from geovw.pipeline.rules import Rules

RULES = Rules(config, workflow)
# The commands of an imported module cannot see its variables, but they see `workflow`. Values written into a command
# or into params would rerun every job on another machine.
workflow.geovw_python = sys.executable
workflow.geovw_max_memory_mb = RULES.study.max_memory_mb or 0
RUN_JOB = (
    "{workflow.geovw_python:q} -m geovw.pipeline --job {params.job:q} --threads {threads} "
    "--max-memory-mb {workflow.geovw_max_memory_mb}"
)


wildcard_constraints:
    corpus=r"[\w-]+",
    digest=r"[0-9a-f]{12}",
    number=r"\d+",
    experiment=r"[\w.+-]+",
    grid=r"[a-z]+",
    size=r"[\w.+-]+",
    sf=r"\d+",
    depth=r"\d+|auto",
