//! Magnetic field lines of stellarator coils.
