//! The signals that ask a run to save its state and stop.

use std::io;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use fieldsmith_study::Error;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU, SIGXFSZ};
use signal_hook::flag;

/// A closed terminal, and the notices that job schedulers give before a time limit.
const NOTICES: [i32; 4] = [SIGHUP, SIGUSR1, SIGUSR2, SIGXCPU];

/// Returns a flag that any of them raises. A second Ctrl-C ends the process at once, and so does any first signal
/// if there is nothing to save.
pub fn listen(has_state: bool) -> io::Result<Arc<AtomicBool>> {
    let flag_of = |is_raised| Arc::new(AtomicBool::new(is_raised));
    let (is_cancelled, status) = (flag_of(false), Error::interrupted().exit_code().into());
    for signal in
        [SIGINT, SIGTERM].into_iter().chain(NOTICES.into_iter().filter(|&notice| !is_ignored(notice)))
    {
        // Schedulers often send their signal twice.
        let ends_now =
            if has_state && signal == SIGINT { Arc::clone(&is_cancelled) } else { flag_of(!has_state) };
        flag::register_conditional_shutdown(signal, status, ends_now)?;
        flag::register(signal, Arc::clone(&is_cancelled))?;
    }
    // A write past `ulimit -f` then fails as on a full disk, and does not end the process.
    flag::register(SIGXFSZ, flag_of(false))?;
    Ok(is_cancelled)
}

/// As SIGHUP is under `nohup`.
fn is_ignored(signal: i32) -> bool {
    // SAFETY: zeros are a valid action, and without a new one the call only fills in the old.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    }
}
