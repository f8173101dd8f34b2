//! Delimited text, Excel sheets and NumPy arrays, as people save them.
