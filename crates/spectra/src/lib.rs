//! MALDI-TOF files and label sheets to features and labels.
