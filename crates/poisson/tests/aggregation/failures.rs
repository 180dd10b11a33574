//! Solves that cannot succeed say so.

use fieldsmith_kernel::{Grid, Precision};
use fieldsmith_poisson::{Limits, StoredNetwork, Unsolved, face_offsets};
use fieldsmith_study::ErrorKind;
use fieldsmith_study::testing::{Impatient, context};

use crate::networks::{LIMITS, Loaded, blocks};

#[track_caller]
fn assert_fails(Unsolved { error, history }: Unsolved, words: &str) -> Vec<f64> {
    let text = error.to_string();
    assert!(error.exit_code() == 1 && text.contains(words) && text.contains("residual history"), "{text}");
    history
}

#[test]
fn too_few_iterations_fail_with_their_history() {
    let (network, context) = (blocks(16, 1e3, 1.0), context(Precision::F64));
    let outcome =
        Loaded::new(&network, &context).solve(|_| 1.0, Limits { iterations: 3, ..LIMITS }, &context);
    assert_eq!(assert_fails(outcome.unwrap_err(), "not converged after 3 iterations").len(), 4);
}

#[test]
fn a_source_that_is_not_a_number_fails_at_once() {
    let (network, context) = (blocks(16, 1e3, 1.0), context(Precision::F64));
    let source = |cell| if cell == [3, 4, 5] { f64::NAN } else { 0.0 };
    let outcome = Loaded::new(&network, &context).solve(source, LIMITS, &context);
    assert_eq!(assert_fails(outcome.unwrap_err(), "not a finite number").len(), 1);
}

#[test]
fn a_source_without_a_sink_in_a_closed_box_never_passes_for_solved() {
    let grid = Grid::new(&[16; 3]);
    let network = StoredNetwork::new(grid, face_offsets(&grid), |_, _, _| 1.0, |_| 0.0);
    for context in [Precision::F32, Precision::F64].map(context) {
        let outcome =
            Loaded::new(&network, &context).solve(|cell| f64::from(cell == [3, 4, 5]), LIMITS, &context);
        assert!(assert_fails(outcome.unwrap_err(), "after").len() < LIMITS.iterations);
    }
}

#[test]
fn a_contrast_beyond_single_precision_fails_and_names_the_cure() {
    let (network, context) = (blocks(24, 1e8, 1.0), context(Precision::F32));
    assert_fails(
        Loaded::new(&network, &context).solve(|_| 1.0, LIMITS, &context).unwrap_err(),
        "--precision f64",
    );
}

#[test]
fn cancelling_stops_after_the_present_iteration() {
    let (network, observer) = (blocks(16, 1e3, 1.0), Impatient::after(1, |_, done, _| done >= 2));
    let context = observer.watching(context(Precision::F64));
    let unsolved = Loaded::new(&network, &context).solve(|_| 1.0, LIMITS, &context).unwrap_err();
    assert_eq!((unsolved.error.kind(), unsolved.history.len()), (ErrorKind::Interrupted, 3));
}
