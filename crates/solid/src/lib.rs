//! Static hyperelastic finite elements.
