# Snakemake reads this by itself. Flags on its command line override it.
rerun-incomplete: true
keep-going: true
default-resources:
  mem_mb: max(2000, 2 * input.size_mb)
  runtime: 60 # minutes
