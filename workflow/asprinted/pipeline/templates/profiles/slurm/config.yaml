# snakemake --workflow-profile profiles/slurm
executor: slurm
jobs: 100
# A job that is killed, or loses its node, is submitted again.
retries: 2
latency-wait: 60
default-resources:
  runtime: 120
  # slurm_account: my-account
  # slurm_partition: my-partition

# The rest is as in the default profile.
logger: asprinted
rerun-triggers: mtime
rerun-incomplete: true
nolock: true
keep-going: true
scheduler: greedy
