//! The CSV files. They hold only numbers, and are written a row at a time, since they can be large.

use std::fmt;
use std::io::{self, Write};

use fieldsmith_kernel::{Complex, DoubleDouble, Precision};
use fieldsmith_study::{Error, Results};

use crate::evolution::Signal;
use crate::findings::{Findings, Multipole};
use crate::setup::{Batch, Member};
use crate::worldline::table::COLUMNS;

/// A number with every digit that a precision holds.
struct Digits(DoubleDouble, Precision);

impl fmt::Display for Digits {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.1 {
            Precision::Dd => write!(formatter, "{:?}", self.0),
            _ => write!(formatter, "{:?}", self.0.to_f64()),
        }
    }
}

fn time(member: &Member, sample: usize) -> f64 {
    member.clock.time(sample).to_f64()
}

/// Ψ as far as it was recorded.
pub fn save_signals(
    batch: &Batch,
    signals: &[Vec<Signal>],
    precision: Precision,
    results: &mut Results,
) -> Result<(), Error> {
    let mut save = |file: &str, end: fn(&Signal) -> &[Complex<DoubleDouble>]| {
        results.write(file, |out| {
            writeln!(out, "case,time,l,m,re,im")?;
            for (mode, signals) in batch.modes.iter().zip(signals).filter(|(mode, _)| mode.is_listed) {
                for signal in signals {
                    for (sample, psi) in end(signal).iter().enumerate() {
                        let Complex { re, im } = psi.map(|part| Digits(part, precision));
                        let (case, time) = (mode.member, time(&batch.members[mode.member], sample));
                        writeln!(out, "{case},{time:?},{},{},{re},{im}", signal.l, signal.m)?;
                    }
                }
            }
            Ok(())
        })
    };
    save("psi.csv", |signal| &signal.infinity)?;
    if batch.has_particles() { Ok(()) } else { save("horizon.csv", |signal| &signal.horizon) }
}

pub fn save_findings(batch: &Batch, findings: &[Findings], results: &mut Results) -> Result<(), Error> {
    let members = || batch.members.iter().zip(findings).enumerate();
    if !findings[0].multipoles.is_empty() {
        results.write("strain.csv", |out| {
            writeln!(out, "case,time,l,m,re,im")?;
            for (case, (member, findings)) in members() {
                for Multipole { l, m, radiation, .. } in listed(findings) {
                    for (sample, strain) in (findings.first_sample..).zip(&radiation.strain) {
                        writeln!(
                            out,
                            "{case},{:?},{l},{m},{:?},{:?}",
                            time(member, sample),
                            strain.re,
                            strain.im
                        )?;
                    }
                }
            }
            Ok(())
        })?;
    }
    if findings[0].polarisations.is_some() {
        results.write("polarisations.csv", |out| {
            writeln!(out, "case,time,plus,cross")?;
            for (case, (member, findings)) in members() {
                for (sample, strain) in (findings.first_sample..).zip(findings.polarisations.iter().flatten())
                {
                    writeln!(out, "{case},{:?},{:?},{:?}", time(member, sample), strain.re, -strain.im)?;
                }
            }
            Ok(())
        })?;
    }
    if batch.has_particles() {
        results.write("fluxes.csv", |out| write_fluxes(out, findings))?;
    }
    Ok(())
}

fn listed(findings: &Findings) -> impl Iterator<Item = &Multipole> {
    findings.multipoles.iter().filter(|multipole| multipole.is_listed)
}

fn write_fluxes(out: &mut dyn Write, findings: &[Findings]) -> io::Result<()> {
    writeln!(out, "case,l,m,energy,angular_momentum,spheroidal_energy,spheroidal_horizon_energy")?;
    for (case, findings) in findings.iter().enumerate() {
        for Multipole { l, m, radiation, spheroidal, .. } in listed(findings) {
            let spheroidal =
                spheroidal.map_or(",".to_owned(), |flux| format!("{:?},{:?}", flux.infinity, flux.horizon));
            writeln!(
                out,
                "{case},{l},{m},{:?},{:?},{spheroidal}",
                radiation.energy, radiation.angular_momentum
            )?;
        }
    }
    Ok(())
}

/// Each orbit in Boyer-Lindquist coordinates, with a row for each sample.
pub fn save_worldlines(batch: &Batch, precision: Precision, results: &mut Results) -> Result<(), Error> {
    for (case, member) in batch.members.iter().enumerate() {
        let Some(worldline) = member.worldline() else { continue };
        let file = if batch.members.len() == 1 {
            "worldline.csv".to_owned()
        } else {
            format!("worldline_{case}.csv")
        };
        let mut follower = worldline.follower(precision);
        results.write(&file, |out| {
            writeln!(out, "{}", COLUMNS.map(|(name, _)| name).join(","))?;
            (0..=member.clock.samples).try_for_each(|sample| {
                let time = member.clock.time(sample);
                let [r, theta, phi] = follower(time).position;
                let [time_shift, azimuth_shift] = member.hole.coordinate_shifts(r);
                let [t, r, theta, phi] =
                    [time - time_shift, r, theta, phi - azimuth_shift].map(|x| Digits(x, precision));
                writeln!(out, "{t},{r},{theta},{phi}")
            })
        })?;
    }
    Ok(())
}
