"""Finding the parts of an xlsx workbook, which is a zip archive of XML files that refer to each other."""

import posixpath
from zipfile import ZipFile

from defusedxml.ElementTree import fromstring


def related_parts(archive: ZipFile, part: str, kind: str) -> dict[str, str]:
    """The parts of one kind that a part refers to, by the ids that it knows them by."""
    folder, name = posixpath.split(part)
    if (relations := posixpath.join(folder, "_rels", f"{name}.rels")) not in archive.namelist():
        return {}
    return {
        relation.get("Id"): posixpath.normpath(posixpath.join(folder, relation.get("Target", ""))).lstrip("/")
        for relation in fromstring(archive.read(relations))
        if relation.get("Type", "").endswith(f"/{kind}")
    }


def sheet_part(archive: ZipFile, sheet_name: str) -> str | None:
    """None for a workbook of another kind, such as xlsb or ods."""
    if (workbook := "xl/workbook.xml") not in archive.namelist():
        return None
    parts = related_parts(archive, workbook, "worksheet")
    for sheet in fromstring(archive.read(workbook)).iterfind(".//{*}sheet"):
        if sheet.get("name") == sheet_name:
            return next((parts.get(value) for key, value in sheet.items() if key.endswith("}id")), None)
    return None
