# Needs every result of the study. Makes the report, and its tables, figures and grids as separate files.

from geovw.report.rule import FILES, PAGE, Report

REPORT = Report(RULES)


rule report:
    """Choose each method's configuration on dev, and compare those on test."""
    input:
        REPORT.inputs,
    output:
        page=PAGE,
        files=directory(FILES),
    resources:
        mem_mb=REPORT.mem_mb,
        runtime=60,
    params:
        request=REPORT.request,
    shell:
        "{workflow.geovw_python:q} -m geovw.report --request {params.request:q}"


onsuccess:
    REPORT.announce()
