# The whole workflow. ASPRINTED holds the plan: the project's studies, and their work in batches.
# A batch's output is a folder that is named by the hash of all that it depends on.
from asprinted.pipeline.workflow import Pipeline

ASPRINTED = Pipeline(workflow, config, logger)


include: "data.smk"
include: "models.smk"
include: "report.smk"


onstart:
    ASPRINTED.on_start()


onsuccess:
    ASPRINTED.on_success()


onerror:
    ASPRINTED.on_error()
