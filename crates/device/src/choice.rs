//! The value of `--device`.

use std::fmt;
use std::str::FromStr;

use crate::DeviceError;

/// Which device to open, written `auto`, `cpu`, `cuda[:N]` or `opencl[:N]`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum DeviceChoice {
    /// CUDA, else a GPU through OpenCL, else the CPU.
    #[default]
    Auto,
    /// This machine's cores, through its C compiler.
    Cpu,
    /// An NVIDIA GPU, by the driver's number.
    Cuda(usize),
    /// An OpenCL device, counted across all platforms with GPUs first.
    OpenCl(usize),
}

impl FromStr for DeviceChoice {
    type Err = DeviceError;

    fn from_str(text: &str) -> Result<Self, DeviceError> {
        let lower = text.trim().to_ascii_lowercase();
        let (backend, number) = lower.split_once(':').unwrap_or((&lower, "0"));
        match (backend, number.parse()) {
            _ if lower == "auto" => Ok(Self::Auto),
            _ if lower == "cpu" => Ok(Self::Cpu),
            ("cuda", Ok(number)) => Ok(Self::Cuda(number)),
            ("opencl", Ok(number)) => Ok(Self::OpenCl(number)),
            _ => Err(DeviceError::Invalid(format!(
                "`{text}` is not a device; expected auto, cpu, cuda, cuda:N, opencl or opencl:N"
            ))),
        }
    }
}

impl fmt::Display for DeviceChoice {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Auto => formatter.pad("auto"),
            Self::Cpu => formatter.pad("cpu"),
            Self::Cuda(number) => formatter.pad(&format!("cuda:{number}")),
            Self::OpenCl(number) => formatter.pad(&format!("opencl:{number}")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::DeviceChoice::{self, Auto, Cpu, Cuda, OpenCl};

    #[test]
    fn choices_read_back_as_written() {
        for choice in [Auto, Cpu, Cuda(0), Cuda(3), OpenCl(12)] {
            assert_eq!(choice.to_string().parse::<DeviceChoice>().unwrap(), choice);
        }
        assert_eq!("OpenCL".parse::<DeviceChoice>().unwrap(), OpenCl(0));
    }

    #[test]
    fn other_words_are_refused_with_the_choices() {
        for text in ["", "gpu", "cpu:0", "cuda:", "cuda:-1", "opencl:a"] {
            let message = text.parse::<DeviceChoice>().unwrap_err().to_string();
            assert!(message.contains("opencl:N"), "{message}");
        }
    }
}
