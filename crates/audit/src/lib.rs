//! What is wrong with labelled spectra, before anything is trained on them.
