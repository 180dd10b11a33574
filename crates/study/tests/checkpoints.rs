//! What is put back for a job that resumes, shown with one that counts to a hundred.

use std::fs;
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::OnceLock;
use std::time::Duration;

use fieldsmith_device::{Device, DeviceChoice, DeviceOptions};
use fieldsmith_fuzz::{Fuzzer, Metered};
use fieldsmith_kernel::Precision;
use fieldsmith_study::*;
use schemars::{Schema, SchemaGenerator};

#[global_allocator]
static ALLOCATOR: Metered = Metered;

/// Stands for the number at which to stop, if the checkpoint is only to be read.
const AT_ONCE: u64 = u64::MAX;

/// Saves at every tenth number, and stops as told at one.
#[derive(Clone)]
struct Counter(Option<(u64, Error)>);

impl Solver for Counter {
    fn name(&self) -> &'static str {
        "counter"
    }

    fn schema(&self, _: &mut SchemaGenerator) -> Schema {
        true.into()
    }

    fn examples(&self) -> &'static [Example] {
        &[]
    }

    fn prepare(&self, _: &CaseFile, context: &Context) -> Result<Box<dyn Job>, Error> {
        context.warn(Diagnostic::warning("in preparing"));
        Ok(Box::new(self.clone()))
    }

    fn verify(&self, _: &Context) -> Result<Vec<Verification>, Error> {
        Ok(Vec::new())
    }
}

impl Job for Counter {
    fn filled_case(&self) -> Result<FilledCase, Error> {
        FilledCase::new(&serde_json::json!({}))
    }

    fn describe(&self, _: &mut Results) -> Result<(), Error> {
        Ok(())
    }

    fn run(self: Box<Self>, context: &Context, results: &mut Results) -> Result<(), Error> {
        context.warn(Diagnostic::warning("in starting"));
        if let Some((AT_ONCE, error)) = &self.0 {
            let checkpoint = results.take_checkpoint().expect("there is one to read");
            checkpoint.value::<(u64, Vec<f64>)>("state")?;
            checkpoint.numbers::<u64>("numbers")?;
            return Err(error.clone());
        }
        let mut first = 0;
        if let Some(checkpoint) = results.take_checkpoint() {
            let (last, odd): (u64, [f64; 2]) = checkpoint.value("state")?;
            assert_eq!(odd.map(f64::to_bits), [f64::NAN, -0.0].map(f64::to_bits));
            assert_eq!(checkpoint.numbers::<u64>("numbers")?, Vec::from_iter(0..=last));
            assert!(checkpoint.section("numbers")?.take::<u64>(last as usize + 2).is_err());
            assert!(checkpoint.section("absent").is_err_and(|error| error.to_string().contains("`absent`")));
            first = last + 1;
        } else {
            results.write("log.bin", |out| out.write_all(&[0]))?;
        }
        for number in first..100 {
            results.amend("log.bin", |file| {
                file.write_all(&[number as u8])?;
                file.seek(SeekFrom::End(0))?;
                file.write_all(&[number as u8; 200])
            })?;
            if number % 25 == 0 {
                context.warn(Diagnostic::warning(format!("at {number}")).at("solver", "here"));
                results.write(&format!("steps/{number}.txt"), |out| write!(out, "{number}"))?;
            }
            let stop = self.0.clone().filter(|stop| stop.0 == number).map_or(Ok(()), |stop| Err(stop.1));
            if number % 10 == 0 && results.is_checkpoint_due(0) {
                results.save_checkpoint(context, |out| {
                    out.value("state", &(number, [f64::NAN, -0.0]))?;
                    out.begin("numbers");
                    (0..=number).try_for_each(|number| out.append(&[number]))?;
                    stop.clone()
                })?;
            }
            stop?;
        }
        let mut log = Vec::new();
        results.read("log.bin")?.read_to_end(&mut log).unwrap();
        results.set("log", log);
        Ok(())
    }
}

fn count(folder: &Path, stop: Option<(u64, Error)>) -> Result<Outcome, Error> {
    static DEVICE: OnceLock<Device> = OnceLock::new();
    let device = DEVICE.get_or_init(|| Device::open(DeviceChoice::Cpu, &DeviceOptions::default()).unwrap());
    let mut context = Context::new(device, Precision::F64, &Silent);
    context.checkpoint_interval = Some(Duration::ZERO);
    let case = CaseFile::from_text("", "count.toml")?;
    run(&Counter(stop), &case, &context, &Destination::Fresh(folder.to_owned()).resuming())
}

#[test]
fn files_amendments_and_warnings_return_to_the_checkpoint() {
    let root = tempfile::tempdir().unwrap();
    let (unbroken, folder) = (count(&root.path().join("unbroken"), None).unwrap(), root.path().join("out"));
    // Late bad input must not take the checkpoint with it, nor must a failure in the midst of the next.
    let stops =
        [(7, Error::interrupted()), (27, Diagnostic::error("late").into()), (80, Error::failed("full"))];
    for (number, error) in stops {
        assert_eq!(count(&folder, Some((number, error.clone()))).unwrap_err().kind(), error.kind());
        assert!(folder.join("checkpoint.fieldsmith").exists());
    }
    let resumed = count(&folder, None).unwrap();
    for key in ["results", "warnings", "files"] {
        assert_eq!(resumed.summary[key], unbroken.summary[key], "{key}");
    }
    assert_eq!(resumed.summary["performance"]["checkpoints"], 2);
    assert_eq!(fs::read_dir(folder).unwrap().count(), fs::read_dir(unbroken.folder).unwrap().count());
}

#[test]
fn a_lost_snapshot_is_a_warning_and_a_changed_record_is_refused() {
    let root = tempfile::tempdir().unwrap();
    count(root.path(), Some((55, Error::interrupted()))).unwrap_err();
    let path = root.path().join("log.bin");
    let whole = fs::read(&path).unwrap();
    for damaged in [&whole[..5000], &[&whole[..5000], &[255], &whole[5001..]].concat()] {
        fs::write(&path, damaged).unwrap();
        let error = count(root.path(), None).unwrap_err();
        assert!(error.exit_code() == 2 && error.to_string().contains("log.bin is damaged"), "{error}");
    }
    fs::write(&path, whole).unwrap();
    fs::remove_file(root.path().join("steps/25.txt")).unwrap();
    let summary = count(root.path(), None).unwrap().summary;
    assert!(summary["warnings"].to_string().contains("gone: steps/25.txt"));
    assert!(!summary["files"].to_string().contains("25.txt"));
}

#[test]
fn a_damaged_checkpoint_is_refused_or_read_even_if_its_checksum_holds() {
    let root = tempfile::tempdir().unwrap();
    count(root.path(), Some((1, Error::interrupted()))).unwrap_err();
    let names = ["checkpoint.fieldsmith", "log.bin", ".fieldsmith"];
    let whole = names.map(|name| fs::read(root.path().join(name)).unwrap());
    Fuzzer::new("checkpoint", &[&whole[0][..whole[0].len() - blake3::OUT_LEN]]).run(|bytes| {
        let sealed = [bytes, blake3::hash(bytes).as_bytes()].concat();
        let copy = tempfile::tempdir().unwrap();
        for (name, bytes) in names.iter().zip([&sealed, &whole[1], &whole[2]]) {
            fs::write(copy.path().join(name), bytes).unwrap();
        }
        let error = count(copy.path(), Some((AT_ONCE, Error::interrupted()))).unwrap_err();
        assert_ne!(error.kind(), ErrorKind::Failed, "{error}");
        error.is_interruption()
    });
}
