//! The flags of every command that computes.

use clap::Args;
use fieldsmith_device::{Device, DeviceChoice, DeviceError, DeviceOptions};
use fieldsmith_kernel::Precision;
use fieldsmith_study::{Diagnostic, Error, parse_precision};

use crate::terminal::Terminal;

#[derive(Args)]
#[command(next_help_heading = "Device")]
pub struct Compute {
    /// auto, cpu, cuda[:N] or opencl[:N]
    #[arg(long, default_value_t)]
    pub device: DeviceChoice,
    /// f32, f64 or dd [default: the case's, else the solver's]
    #[arg(long, value_parser = parse_precision)]
    pub precision: Option<Precision>,
    /// CPU threads [default: all; under MPI, the share of each rank]
    #[arg(long, value_name = "N")]
    pub threads: Option<usize>,
}

impl Compute {
    /// Opens the device, and says which one `auto` chose.
    pub fn open(&self, terminal: &Terminal) -> Result<Device, Error> {
        self.open_with(terminal, Device::open)
    }

    /// The same, with another way to resolve `auto`.
    pub fn open_with(
        &self,
        terminal: &Terminal,
        open: impl FnOnce(DeviceChoice, &DeviceOptions) -> Result<Device, DeviceError>,
    ) -> Result<Device, Error> {
        let device = match open(self.device, &DeviceOptions { threads: self.threads }) {
            Err(DeviceError::Unavailable(cause)) => {
                let diagnostic = Diagnostic::error(format!("cannot use `--device {}`: {cause}", self.device));
                return Err(Error::failure(diagnostic.help("`fieldsmith devices` shows what was found")));
            }
            opened => opened?,
        };
        device.stop_tuning_on(&terminal.is_cancelled);
        if let Some(threads) = self.threads {
            // Set-up and output run on the global pool, whichever device computes.
            rayon::ThreadPoolBuilder::new().num_threads(threads).build_global().map_err(Error::failed)?;
        }
        if self.device == DeviceChoice::Auto {
            terminal.note(&format!("Chose device {}: {}", device.info().backend, device.info().name));
        }
        if let Some(complaint) = device.cache().complaint() {
            terminal.note(&complaint);
        }
        Ok(device)
    }
}
