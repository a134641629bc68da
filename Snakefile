from asprinted.pipeline.workflow import RULES


include: RULES


rule all:
    input:
        ASPRINTED.reports,
    default_target: True
