from pathlib import Path

from geovw.corpus.parts import Corpus
from geovw.features.alphabet import current_alphabet
from geovw.features.tokens import tokenise
from geovw.pipeline.task import Task
from geovw.runtime.files import write_json
from geovw.runtime.store import save
from geovw.runtime.threads import in_threads


def run(task: Task, out: Path) -> None:
    corpus, alphabet, named = Corpus(task.folder("corpus")), current_alphabet(), task.settings.fields
    fields = list(filter(corpus.has_field, task.settings.optional_fields) if named is None else dict.fromkeys(named))

    def tokenise_part(part: int) -> None:
        columns = corpus.read_part(part, ["text", *fields]).columns
        save(out, str(part), tokenise([column.to_pylist() for column in columns], alphabet))

    list(in_threads(tokenise_part, range(task.share, corpus.n_parts, task.n_shares), task.threads))
    write_json(out / "fields.json", fields)
