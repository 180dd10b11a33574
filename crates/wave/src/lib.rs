//! Ultrasonic waves in viscoelastic solids and fluids.
