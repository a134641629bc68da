# One rule for each job of the plan, from loading the data to the PDF.
from asprinted.pipeline.workflow import COMMAND, Pipeline

ASPRINTED = Pipeline(workflow, logger)

for job in ASPRINTED.jobs:

    rule:
        name:
            ASPRINTED.rule_name(job)
        input:
            ASPRINTED.inputs(job),
        output:
            job.receipt,
            # Without `update`, the last good result is deleted before the job starts.
            [update(file) for file in job.outputs],
        localrule: ASPRINTED.is_light(job)
        threads: job.threads
        resources:
            mem_mb=job.mem_mb,
        params:
            job=ASPRINTED.jobs.index(job),
        shell:
            COMMAND


rule check:
    input:
        ASPRINTED.verdicts,
    localrule: True
    params:
        job="check",
    shell:
        COMMAND


rule package:
    input:
        ASPRINTED.reports,
        [job.receipt for job in ASPRINTED.jobs],
    localrule: True
    params:
        job="package",
    shell:
        COMMAND


onstart:
    ASPRINTED.started()


onsuccess:
    ASPRINTED.succeeded()


onerror:
    ASPRINTED.failed()
