//! Issued answers, confirmed results, and whether the promises held.
