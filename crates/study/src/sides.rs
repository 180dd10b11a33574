//! The table `boundaries` of a grid: `x_min` … `z_max`, and `default` for the sides that are not named.

use std::fmt::Display;

use fieldsmith_kernel::Axis;

use crate::Diagnostic;
use crate::keys::{NO_Y_AXIS, inapplicable};

/// Declares a solver's `boundaries` and makes it [`Sides`]. The six sides follow `default`, and have its type.
///
/// A generic struct would need `flatten` to stand beside further keys, and that hides the place of an error.
#[macro_export]
macro_rules! sides {
    (
        $(#[$attribute:meta])*
        pub struct $name:ident {
            $(#[$about:meta])*
            pub default: $side:ty,
            $($further:tt)*
        }
    ) => {
        #[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        #[serde(deny_unknown_fields)]
        $(#[$attribute])*
        pub struct $name {
            $(#[$about])*
            #[serde(default)]
            pub default: $side,
            /// The side at the low end of x. By default, as `default`.
            pub x_min: Option<$side>,
            /// The side at the high end of x. By default, as `default`.
            pub x_max: Option<$side>,
            /// The side at the low end of y. By default, as `default`.
            pub y_min: Option<$side>,
            /// The side at the high end of y. By default, as `default`.
            pub y_max: Option<$side>,
            /// The side at the low end of z. By default, as `default`.
            pub z_min: Option<$side>,
            /// The side at the high end of z. By default, as `default`.
            pub z_max: Option<$side>,
            $($further)*
        }

        impl $crate::Sides for $name {
            type Side = $side;

            fn unnamed(&self) -> &$side {
                &self.default
            }

            fn named(&self) -> [[&Option<$side>; 2]; 3] {
                [[&self.x_min, &self.x_max], [&self.y_min, &self.y_max], [&self.z_min, &self.z_max]]
            }

            fn named_mut(&mut self) -> [[&mut Option<$side>; 2]; 3] {
                let Self { x_min, x_max, y_min, y_max, z_min, z_max, .. } = self;
                [[x_min, x_max], [y_min, y_max], [z_min, z_max]]
            }
        }
    };
}

/// What holds at each side of a grid. An *end* is 0 at the low end of an axis, and 1 at the high one.
pub trait Sides {
    /// The condition on one side.
    type Side;

    /// That of the sides which the case does not name.
    fn unnamed(&self) -> &Self::Side;

    /// Those that it names, by axis and end.
    fn named(&self) -> [[&Option<Self::Side>; 2]; 3];

    /// The same, to fill in defaults.
    fn named_mut(&mut self) -> [[&mut Option<Self::Side>; 2]; 3];

    /// The condition on a side, and the key path that gives it.
    fn on(&self, axis: Axis, end: usize) -> (&Self::Side, String) {
        match self.named()[axis.index()][end] {
            Some(side) => (side, format!("boundaries.{}", side_name(axis, end))),
            None => (self.unnamed(), "boundaries.default".into()),
        }
    }

    /// Refuses a side of an axis that the grid lacks, and a periodic side that has nothing to join.
    fn admit(&self, axes: &[Axis], is_periodic: impl Fn(&Self::Side) -> bool) -> Result<(), Diagnostic> {
        for (end, side) in self.named()[Axis::Y.index()].into_iter().enumerate() {
            inapplicable(side.is_some() && !axes.contains(&Axis::Y), &self.on(Axis::Y, end).1, NO_Y_AXIS)?;
        }
        for &axis in axes {
            let [joined, other] = match [0, 1].map(|end| is_periodic(self.on(axis, end).0)) {
                [true, false] => [0, 1],
                [false, true] => [1, 0],
                _ => continue,
            };
            return Err(Diagnostic::error(format!("only one end of {axis} is periodic"))
                .at(self.on(axis, joined).1, format!("`{}` is periodic", side_name(axis, joined)))
                .at(self.on(axis, other).1, format!("`{}` is not", side_name(axis, other)))
                .help("make both periodic, or neither"));
        }
        Ok(())
    }
}

/// The key of a side, such as `x_min`.
pub fn side_name(axis: Axis, end: usize) -> String {
    format!("{axis}_{}", ["min", "max"][end])
}

/// A row for the report, such as `x: periodic; z: hot and cold`, from the words for each axis and end.
pub fn describe_sides<T: Display + PartialEq>(axes: &[Axis], words: impl Fn(Axis, usize) -> T) -> String {
    let of_axis = |&axis: &Axis| match [0, 1].map(|end| words(axis, end)) {
        [low, high] if low == high => format!("{axis}: {low}"),
        [low, high] => format!("{axis}: {low} and {high}"),
    };
    axes.iter().map(of_axis).collect::<Vec<_>>().join("; ")
}
