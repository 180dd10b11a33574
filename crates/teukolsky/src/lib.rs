//! Teukolsky waves on spinning black holes.
