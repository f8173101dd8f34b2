//! Neural classifiers of mass spectra, with seeded dropout, on Burn.
