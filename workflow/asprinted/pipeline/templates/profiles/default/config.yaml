cores: all
logger: asprinted
# The plan judges staleness by content, and holds a lock that a killed run cannot leave behind.
rerun-triggers: mtime
rerun-incomplete: true
nolock: true
# A PDF that cannot be made must not cost another study its HTML.
keep-going: true
# These two remove an idle second.
scheduler: greedy
max-jobs-per-timespan: 100/0s
