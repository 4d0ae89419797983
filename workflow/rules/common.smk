# Every rule runs one job of one step. geovw.pipeline.plan decides which steps a result needs and records each in
# work/{corpus}/{stage}/{digest}/step.json. A rule's stamp changes with the code and with the user's files.

import sys

from geovw.pipeline.rules import Rules

RULES = Rules(config, workflow)
PYTHON = sys.executable
MAX_MEMORY_MB = RULES.study.max_memory_mb or 0
RUN_JOB = "{PYTHON:q} -m geovw.pipeline --job {params.job:q} --threads {threads} --max-memory-mb {MAX_MEMORY_MB}"


wildcard_constraints:
    corpus=r"[\w-]+",
    digest=r"[0-9a-f]{12}",
    number=r"\d+",
    experiment=r"[\w.+-]+",
    grid=r"[a-z]+",
    size=r"[\w.+-]+",
    sf=r"\d+",
    depth=r"\d+|auto",
