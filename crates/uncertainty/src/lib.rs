//! MC dropout, Laplace, conformal and ensemble uncertainty behind one trait.
