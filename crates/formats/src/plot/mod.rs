//! Plots for reports: [`LinePlot`], [`ScatterPlot`], [`CurveView`], [`FieldMap`] and [`Animation`].
//!
//! Values are given in their base unit, and each axis picks an engineering prefix for its range. Pictures
//! are 800 points wide; a PNG has two pixels to the point, and a GIF one.

mod animation;
mod axis;
mod canvas;
mod colour;
mod curves;
mod frame;
mod line;
mod map;
mod plane;
mod scatter;
mod surface;
#[cfg(test)]
mod tests;

pub use animation::Animation;
pub use axis::Axis;
pub use colour::ColourScale;
pub use curves::CurveView;
pub use frame::Symbol;
pub use line::LinePlot;
pub use map::FieldMap;
pub use plane::Plane;
pub use scatter::ScatterPlot;
pub use surface::SurfacePlot;
