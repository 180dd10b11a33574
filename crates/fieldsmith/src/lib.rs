//! Physics written once and run at the limit of any CPU or GPU.
