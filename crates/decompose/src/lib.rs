//! Splits the uncertainty of anyone's ensemble into disagreement and ambiguity.
