//! The field of an mgrid file.

use std::path::Path;

use fieldsmith_formats::coils::Format;
use fieldsmith_formats::mgrid::{CylindricalGrid, Mgrid, Mode};
use fieldsmith_study::Diagnostic;
use fieldsmith_study::keys::inapplicable;

use super::{Magnet, Source, factors, unreadable};
use crate::case::Coils;
use crate::field::Lattice;
use crate::problem::check;
use crate::space::Ring;

pub struct Tabulated {
    pub lattice: Lattice,
    /// B_R, B_φ and B_Z, with the currents of the case.
    pub components: [Vec<f64>; 3],
    pub groups: usize,
}

impl Tabulated {
    pub(super) fn magnet(path: &Path, keys: &Coils) -> Result<Magnet, Diagnostic> {
        let Mgrid { grid, mode, groups } = Mgrid::read(path).map_err(unreadable)?;
        let CylindricalGrid { r_range, z_range, r_nodes, z_nodes, planes, periods } = grid;
        if r_nodes.min(z_nodes) < 4 {
            return Err(Diagnostic::error("the table is too small to interpolate in").at(
                "coils.file",
                format!("it has {r_nodes} × {z_nodes} points along R and Z, and needs 4 × 4"),
            ));
        }
        check::that(
            "coils.periods",
            keys.periods.is_none_or(|given| given == periods),
            &format!("the file's {periods}"),
        )?;
        let cause = "the file does not say which currents its tables belong to, so use `factors`";
        inapplicable(keys.currents.is_some() && mode == Mode::Unspecified, "coils.currents", cause)?;
        inapplicable(keys.current.is_some() && mode == Mode::Unspecified, "coils.current", cause)?;

        let names: Vec<String> = groups.iter().map(|group| group.name.clone()).collect();
        let currents: Vec<f64> = groups.iter().map(|group| group.raw_current).collect();
        let mut components = [0; 3].map(|_| vec![0.0; grid.nodes()]);
        for (group, factor) in groups.iter().zip(factors(keys, &names, &currents)?) {
            let weight = if mode == Mode::Scaled { factor * group.raw_current } else { factor };
            for (total, part) in components.iter_mut().flatten().zip(group.field.iter().flatten()) {
                *total += weight * part;
            }
        }
        let strongest = components.iter().flatten().map(|value| value.abs()).sum::<f64>();
        if !(strongest > 0.0 && strongest.is_finite()) {
            return Err(
                Diagnostic::error("with these currents the field is zero or too strong").at("coils", "")
            );
        }
        let bore = Ring { r: r_range, z: z_range };
        let lattice = Lattice { ring: bore, points: [r_nodes, planes, z_nodes], periods };
        let source = Source::Table(Self { lattice, components, groups: groups.len() });
        Ok(Magnet {
            is_periodic: true,
            source,
            origin: Format::Mgrid.name().to_owned(),
            periods: Some(periods),
            bore,
        })
    }
}
