//! The traced kernel language, its IR and the reference interpreter.
