"""What the report's Snakemake rule calls. The Snakefile imports this, so it must stay light."""

from functools import cached_property
from pathlib import Path
from typing import Any

from geovw.errors import GeovwError
from geovw.pipeline.job import Job
from geovw.pipeline.plan import code_digest
from geovw.pipeline.rules import Rules, or_exit
from geovw.runtime.files import digest, write_json

PAGE = Path("results/report.html")
# No corpus has a dot in its name, so none can claim this folder.
FILES = Path("results/report.files")
SUMMARY = "summary.txt"
_BESIDE_METRICS = ("predictions.parquet", "cost.json")
_PROCESS_MB, _MB_PER_COUNTS_MB = 1500, 8


class Report:
    """Nothing is planned until Snakemake asks for the inputs, so a run for one result pays nothing for the report."""

    def __init__(self, rules: Rules) -> None:
        self._rules, self._is_wanted = rules, False

    @cached_property
    def _jobs(self) -> dict[str, str]:
        """Each result's folder, and the job that makes it."""
        configurations = self._rules.study.configurations
        return or_exit(lambda: {folder: self._rules.plan.result(each) for folder, each in configurations.items()})

    @cached_property
    def _work(self) -> list[Path]:
        return sorted({folder for job in self._jobs.values() for folder in Job(Path(job)).inputs})

    def _answer_files(self) -> list[Path]:
        paths = []
        for corpus, entry in self._rules.study.corpora.items():
            for system, name in entry.predictions.items():
                paths.append(Path(name).expanduser())
                if not paths[-1].is_file():
                    raise GeovwError(f"corpus {corpus}, predictions of {system!r}: there is no file {name}.")
        return paths

    def inputs(self, _wildcards: Any) -> list[str]:
        self._is_wanted = True
        others = [f"{folder}/{name}" for folder in self._jobs for name in _BESIDE_METRICS]
        return [*self._rules.metrics_files(), *others, *map(str, self._work)]

    def request(self, _wildcards: Any) -> str:
        """A file that tells the job the study. Its name changes with anything that would change the report."""
        request = {"config": self._rules.study.entries.model_dump(mode="json"), "jobs": self._jobs}
        answers = [(path.stat().st_size, path.stat().st_mtime_ns) for path in or_exit(self._answer_files)]
        own_code = [path.read_text("utf-8") for path in sorted(Path(__file__).parent.glob("*.*")) if path.is_file()]
        # The order of corpora and experiments is the order of the page, and a digest sorts keys.
        path = Path(f"work/report.requests/{digest([repr(request), answers, own_code, code_digest()])}.json")
        if not path.exists():
            write_json(path, request)
        return str(path)

    def mem_mb(self, _wildcards: Any, attempt: int) -> int:
        """Ranking words by their gain holds one grid's counts several times over. Each retry doubles it."""
        counts = [folder for folder in self._work if folder.parts[2] == "counts"]
        counts_mb = max((path.stat().st_size for folder in counts for path in folder.glob("*")), default=0) // 10**6
        needed = (_PROCESS_MB + _MB_PER_COUNTS_MB * counts_mb) << (attempt - 1)
        return min(needed, self._rules.study.max_memory_mb or needed)

    def announce(self) -> None:
        """Print the results, if this run was for the report."""
        if self._is_wanted and (FILES / SUMMARY).exists():
            print(f"\n{(FILES / SUMMARY).read_text('utf-8')}\nReport: {PAGE.absolute()}", flush=True)
