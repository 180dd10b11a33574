//! The tables of lines, and their paths for ParaView. Numbers read back to the same bits.

use std::io::{self, Write};

use fieldsmith_formats::{LineArray, write_polylines};
use fieldsmith_study::{Error, Results};

use crate::analysis::{Path, Section};
use crate::job::Findings;
use crate::tracer::Ending;

pub fn write(findings: &Findings, results: &mut Results) -> Result<(), Error> {
    if !findings.section.crossings.is_empty() {
        results.write("crossings.csv", |out| crossings(out, &findings.section))?;
    }
    if findings.endings().next().is_some() {
        results.write("ends.csv", |out| {
            writeln!(out, "line,x,y,z,length,end")?;
            findings
                .endings()
                .enumerate()
                .try_for_each(|(line, ending)| writeln!(out, "{line},{}", cells(ending)))
        })?;
    }
    if let Some(ways) = &findings.connection {
        results.write("connection.csv", |out| connection(out, ways))?;
    }
    if let Some(axis) = &findings.axis {
        let points: Vec<_> = axis.points().collect();
        results.write("axis.vtp", |out| write_polylines(out, &[points], &[], &[]))?;
    }
    let recorded = findings.traced.as_ref().map_or(&[][..], |traced| &traced.paths);
    let first = if recorded.is_empty() { 0 } else { findings.section.crossings.len() };
    if !recorded.is_empty() {
        results.write("paths.csv", |out| paths(out, recorded, first))?;
    }
    if !findings.paths().is_empty() {
        results.write("lines.vtp", |out| polylines(out, findings.paths(), first))?;
    }
    Ok(())
}

fn crossings(out: &mut dyn Write, section: &Section) -> io::Result<()> {
    writeln!(out, "line,plane,transit,phi,r,z,length")?;
    for (line, crossings) in section.crossings.iter().enumerate() {
        for crossing in crossings {
            let (phi, [r, z]) = (section.angles[crossing.plane as usize], crossing.place);
            writeln!(
                out,
                "{line},{},{},{phi:?},{r:?},{z:?},{:?}",
                crossing.plane, crossing.transit, crossing.length
            )?;
        }
    }
    Ok(())
}

fn cells(&Ending { point: [x, y, z], length, end, .. }: &Ending) -> String {
    format!("{x:?},{y:?},{z:?},{length:?},{}", end.name())
}

fn connection(out: &mut dyn Write, [forward, backward]: &[Vec<Ending>; 2]) -> io::Result<()> {
    writeln!(out, "line,direction,x,y,z,length,end,face")?;
    for (line, (forward, backward)) in forward.iter().zip(backward).enumerate() {
        for (direction, ending) in [("forward", forward), ("backward", backward)] {
            writeln!(out, "{line},{direction},{},{}", cells(ending), ending.face.map_or(0, |face| face + 1))?;
        }
    }
    Ok(())
}

/// `first` is the number of the first line.
fn paths(out: &mut dyn Write, paths: &[Path], first: usize) -> io::Result<()> {
    writeln!(out, "line,x,y,z,length")?;
    for path in paths {
        for ([x, y, z], length) in path.points.iter().zip(&path.lengths) {
            writeln!(out, "{},{x:?},{y:?},{z:?},{length:?}", first + path.line)?;
        }
    }
    Ok(())
}

fn polylines(out: &mut dyn Write, paths: &[Path], first: usize) -> io::Result<()> {
    let lines: Vec<_> = paths.iter().map(|path| &path.points).collect();
    let lengths: Vec<f64> = paths.iter().flat_map(|path| &path.lengths).copied().collect();
    let numbers: Vec<f64> = paths.iter().map(|path| (first + path.line) as f64).collect();
    let array = |name, values| [LineArray { name, components: 1, values }];
    write_polylines(out, &lines, &array("length", &lengths), &array("line", &numbers))
}
