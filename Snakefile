# download -> read -> corpus -+-> tokens -> features -+-> fit, embed or counts -> result -> report
#                             +-> grid ---------------+

from snakemake.utils import min_version

min_version("9.27")

# Snakemake would merge this file into one given with --configfile, and run both studies.
if "corpora" not in config:

    configfile: "config.yaml"


include: "workflow/rules/common.smk"
include: "workflow/rules/corpus.smk"
include: "workflow/rules/features.smk"
include: "workflow/rules/training.smk"
include: "workflow/rules/result.smk"
include: "workflow/rules/report.smk"


rule all:
    default_target: True
    input:
        rules.report.output,


onsuccess:
    print_results()
