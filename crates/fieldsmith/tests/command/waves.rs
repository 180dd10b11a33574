//! Waves that are killed and resumed, and a command that is started several times over.

use crate::kills::Trial;
use crate::{Finished, Workspace};

const PLANE: &str = include_str!("../cases/wave_plane.toml");
const SHOTS: &str = include_str!("../cases/wave_shots.toml");
const VOLUME: &str = include_str!("../cases/wave_volume.toml");

#[test]
fn waves_survive_a_few_kills() {
    Trial::new(Workspace::with_case(SHOTS)).survives_kills(3, 5);
}

#[test]
#[ignore = "takes a minute"]
fn waves_survive_twenty_kills() {
    for (case, seed) in [PLANE, SHOTS, VOLUME].into_iter().zip(15..) {
        Trial::new(Workspace::with_case(case)).survives_kills(20, seed);
    }
}

/// Runs a command as a launcher would start one of three processes.
fn launched(workspace: &Workspace, arguments: &[&str], [count, rank]: [&str; 2], number: &str) -> Finished {
    workspace.command(arguments).env(count, "3").env(rank, number).output().unwrap().into()
}

#[test]
fn copies_of_a_command_are_refused_with_one_message() {
    let workspace = Workspace::new();
    let refusals = [(&["verify"][..], "only `run` and `check`"), (&["run", "case.toml"], "has no MPI")];
    for (arguments, reason) in &refusals[..if cfg!(feature = "mpi") { 1 } else { 2 }] {
        for names in
            [["OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK"], ["SLURM_STEP_NUM_TASKS", "SLURM_PROCID"]]
        {
            launched(&workspace, arguments, names, "0").exits(2, &["3 processes", reason, names[0]]);
            assert_eq!(launched(&workspace, arguments, names, "2").succeeds().stderr, "");
        }
    }
    assert!(!workspace.path("results").exists());
}
