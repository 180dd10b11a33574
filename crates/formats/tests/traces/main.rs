//! Traces and captures: their filters, and the files that hold them.

mod signal;
