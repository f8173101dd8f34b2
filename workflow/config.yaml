# An example study: copy it, and change the paths, columns and tasks. See docs/clusters.md.
# Under `reading`, `data`, `training` and `flags`, a key is a flag of the `ferulic` command.
# `true` gives the flag alone, and a list repeats it.

out: results

spectra: [plates]
shards: 20 # jobs that make features; without it, every job reads `spectra` itself
reading: # flags of every command that reads spectra
  recipe: driams

data:
  labels: results.xlsx
  group: patient

training:
  members: 10 # one job each
  seed: 0

# Each task's `data` and `training` are laid over those above.
tasks:
  saureus-oxacillin:
    data: { species: Staphylococcus aureus, label: oxacillin, intermediate: resistant }
  ecoli-ceftriaxone:
    data: { species: Escherichia coli, label: ceftriaxone, intermediate: resistant }
    training: { model: mlp, members: 5 }
  antibiogram: # one model for the species and all its drugs
    data: { panel: true, by-species: species }

# Optional: for each value, a model trained without it is evaluated on it.
folds:
  column: site
  values: [north, south, east]
  flags: { resistant: R } # of `ferulic evaluate`

# Optional: every task's final model scores these spectra.
predict:
  spectra: [new-plates]
  shards: 4
  flags: { labels: new-species.csv } # of `ferulic predict`
