# A pdscope study. params.yaml says what it holds; the rules come with the installed package.
#
#   snakemake --cores all results/report.html

from pdscope.study.files import WORKFLOW


include: WORKFLOW / "Snakefile"


rule all:
    input:
        "results/report.html",
