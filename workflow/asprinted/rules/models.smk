rule resample:
    """Make a part of the draws of a heavy bootstrap or permutation test."""
    input:
        data=ASPRINTED.outputs_of("load"),
    output:
        directory("results/.work/{study}/resample/{batch}"),
    log:
        "results/.work/{study}/resample/{batch}.log",
    wildcard_constraints:
        batch="[0-9a-f]+",
    threads: ASPRINTED.threads
    resources:
        mem_mb=ASPRINTED.mem_mb,
    shell:
        "{ASPRINTED.command} resample {output:q} --threads {threads} > {log:q} 2>&1"


rule fit:
    """Fit a batch of models, each under all of its standard errors."""
    input:
        data=ASPRINTED.outputs_of("load"),
        draws=ASPRINTED.draws,
    output:
        directory("results/.work/{study}/fit/{batch}"),
    log:
        "results/.work/{study}/fit/{batch}.log",
    wildcard_constraints:
        batch="[0-9a-f]+",
    threads: ASPRINTED.threads
    resources:
        mem_mb=ASPRINTED.mem_mb,
    shell:
        "{ASPRINTED.command} fit {output:q} --threads {threads} > {log:q} 2>&1"


rule grid:
    """Fit a batch of specifications, and test whole curves."""
    input:
        data=ASPRINTED.outputs_of("load"),
    output:
        directory("results/.work/{study}/grid/{batch}"),
    log:
        "results/.work/{study}/grid/{batch}.log",
    wildcard_constraints:
        batch="[0-9a-f]+",
    threads: ASPRINTED.threads
    resources:
        mem_mb=ASPRINTED.mem_mb,
    shell:
        "{ASPRINTED.command} grid {output:q} --threads {threads} > {log:q} 2>&1"


rule join_grid:
    """Join the pieces of a grid into its CSV file."""
    input:
        ASPRINTED.shards,
    output:
        report(update("results/{study}/grids/{grid}.csv"), category="{study}"),
    log:
        "results/.work/{study}/join_grid/{grid}.log",
    wildcard_constraints:
        study=ASPRINTED.study_pattern,
    localrule: True
    params:
        pieces=lambda wildcards, input: [f"{folder}/{wildcards.grid}.csv" for folder in input],
        scratch="results/{study}/grids/.{grid}.0.part",
    shell:
        "cat {params.pieces:q} > {params.scratch:q} 2> {log:q} && mv {params.scratch:q} {output:q}"


rule diagnose:
    """Run models' analyses and audits, and adjust families of tests."""
    input:
        data=ASPRINTED.outputs_of("load"),
        draws=ASPRINTED.draws,
    output:
        directory("results/.work/{study}/diagnose/{batch}"),
    log:
        "results/.work/{study}/diagnose/{batch}.log",
    wildcard_constraints:
        batch="[0-9a-f]+",
    threads: ASPRINTED.threads
    resources:
        mem_mb=ASPRINTED.mem_mb,
    shell:
        "{ASPRINTED.command} diagnose {output:q} --threads {threads} > {log:q} 2>&1"


rule verify:
    """Fit each model again with statsmodels or linearmodels, for a second opinion."""
    input:
        data=ASPRINTED.outputs_of("load"),
        fits=ASPRINTED.outputs_of("fit"),
    output:
        table=report(update("results/{study}/verification.csv"), category="{study}"),
        opinions="results/.work/{study}/verification.json",
    log:
        "results/.work/{study}/verify.log",
    wildcard_constraints:
        study=ASPRINTED.study_pattern,
    resources:
        mem_mb=ASPRINTED.mem_mb,
    shell:
        "{ASPRINTED.command} verify {output.table:q} > {log:q} 2>&1"
