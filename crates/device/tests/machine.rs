//! What the conformance suite does not reach: the tuner, limits of memory, and fields past 2³¹ cells.

use fieldsmith_device::{DeviceError, EngineOptions, Knob, Machine, Schedule, Tuning, testing};
use fieldsmith_kernel::{
    Axis, Element, Grid, Interpreter, Precision, Program, Reduction, Sample, Type, step,
};

#[test]
fn tuning_changes_nothing_keeps_fixed_knobs_and_is_remembered() {
    let (program, (u, trace, chain)) = Program::trace(Grid::new(&[150, 90]), Precision::F32, |t| {
        let (u, trace, probe) = (t.field("u"), t.table("trace", 32, 1), t.points("probe", &[[70, 0, 40]]));
        let chain = t.chain("smooth", |c| {
            c.update(u, 0.5 * u.along(Axis::X, 1) + 0.5 * u.along(Axis::Z, -1));
            c.scatter(trace, 0, probe.region, step(), u.here());
        });
        (u, trace, chain)
    })
    .unwrap();
    let fill =
        |[_, z]: [usize; 2], row: &mut [f32]| (1..).zip(row).for_each(|(x, cell)| *cell = (x * x + z) as f32);
    let mut interpreter = Interpreter::new(&program);
    interpreter.fill_field(u, fill);
    interpreter.run(chain, 1);

    // Fixing most knobs keeps the search to a few compilations.
    let fixed: Schedule = "streamed,steps=3,vector=4,width=64,prefetch=0,bypass=0".parse().unwrap();
    let options = EngineOptions { schedule: Some(fixed), tuning: Tuning::Full, source_folder: None };
    let mut machine = Machine::new(&testing::devices()[0], program.clone(), &options).unwrap();
    machine.fill_field(u, fill).unwrap();
    let chosen = machine.prepare(chain, 1).unwrap().schedule;
    assert_eq!((chosen.knob(Knob::Steps), chosen.knob(Knob::Width)), (Some(3), Some(64)));
    machine.run(chain, 1).unwrap();
    assert_eq!(machine.read_plane::<f32>(u, 40).unwrap(), interpreter.read_plane::<f32>(u, 40));
    assert_eq!(machine.read_table::<f32>(trace).unwrap(), interpreter.read_table::<f32>(trace));
    assert_eq!(machine.prepare(chain, 1).unwrap().schedule, chosen);
}

#[test]
fn a_run_that_changes_its_schedule_on_the_way_keeps_its_bits() {
    let (program, (u, chain)) = Program::trace(Grid::new(&[90, 70]).periodic(Axis::X), Precision::F32, |t| {
        let u = t.field("u");
        (u, t.chain("drift", |c| c.update(u, u.along(Axis::X, 1) + 0.125 * (step() & 7).convert(Type::F32))))
    })
    .unwrap();
    let [hasty, plain] = [Tuning::Auto, Tuning::Off].map(|tuning| {
        let options = EngineOptions { tuning, ..EngineOptions::default() };
        let mut machine = Machine::new(&testing::devices()[0], program.clone(), &options).unwrap();
        machine
            .fill_field(u, |_, row| (0..).zip(row).for_each(|(x, cell): (i32, &mut i32)| *cell = x))
            .unwrap();
        // Long enough to want several steps a pass, but not to wait for them.
        assert!(machine.prepare(chain, 1_000_000).unwrap().steps_per_pass > 1);
        (0..10_000).for_each(|_| machine.run(chain, 37).unwrap());
        machine.read_plane::<f32>(u, 30).unwrap()
    });
    assert_eq!(hasty, plain);
}

#[test]
fn an_index_that_is_filled_again_is_classified_again() {
    let (program, (u, label, chain)) = Program::trace(Grid::new(&[2000, 300]), Precision::F32, |t| {
        let (u, label) = (t.field("u"), t.field_of("label", Element::U8));
        (u, label, t.chain("copy", |c| c.update(u, label.here().convert(Type::F32))))
    })
    .unwrap();
    for device in testing::devices() {
        let mut machine = Machine::new(&device, program.clone(), &EngineOptions::default()).unwrap();
        for odd in [7, 9] {
            machine
                .fill_field(label, |_, row| {
                    (0..).zip(row).for_each(|(x, cell)| *cell = if x == 901 { odd } else { 7 })
                })
                .unwrap();
            machine.run(chain, 1).unwrap();
            assert_eq!(machine.read_plane::<i32>(u, 150).unwrap()[900..903], [7, odd, 7]);
        }
    }
}

#[test]
fn a_program_that_cannot_fit_is_refused_with_its_size() {
    let (program, _) = Program::trace(Grid::new(&[20_000; 3]), Precision::F32, |t| t.field("u")).unwrap();
    let refused = Machine::new(&testing::devices()[0], program, &EngineOptions::default()).err().unwrap();
    assert!(
        matches!(refused, DeviceError::OutOfMemory { needed, .. } if needed >= 32_000_000_000_000),
        "{refused}"
    );
}

#[test]
#[ignore = "needs 20 GB of memory on each device"]
fn a_field_of_more_than_two_billion_cells_gives_the_right_answer() {
    const SIDE: i64 = 1301;
    const STEPS: u32 = 4;
    /// Small whole numbers, which f32 adds exactly.
    fn exact(steps: u32, [x, y, z]: [i64; 3]) -> i64 {
        let before = |cell| exact(steps - 1, cell);
        match steps {
            _ if [x, y, z].iter().any(|position| !(0..SIDE).contains(position)) => 0,
            0 => (x + 31 * y + 977 * z) % 1021,
            _ => before([x + 1, y, z - 1]) - before([x, y - 1, z + 1]),
        }
    }
    let (program, (u, count, sweep, tally)) =
        Program::trace(Grid::new(&[SIDE as usize; 3]), Precision::F32, |t| {
            let (u, count) = (t.field("u"), t.table_of("count", Type::I64, 1, 1));
            let sweep = t.chain("sweep", |c| c.update(u, u.at([1, 0, -1]) - u.at([0, -1, 1])));
            (u, count, sweep, t.chain("tally", |c| c.reduce(count, 0, Reduction::Sum, 1)))
        })
        .unwrap();
    assert!(program.grid().cells() > 1 << 31);
    for device in testing::devices() {
        let mut machine = Machine::new(&device, program.clone(), &EngineOptions::default()).unwrap();
        let start = |[y, z]: [usize; 2], row: &mut [i64]| {
            (0..).zip(row).for_each(|(x, cell)| *cell = exact(0, [x, y as i64, z as i64]));
        };
        machine.fill_field(u, start).unwrap();
        machine.run(sweep, STEPS as usize).unwrap();
        machine.run(tally, 1).unwrap();
        assert_eq!(machine.read_table::<i64>(count).unwrap(), [SIDE.pow(3)]);
        // Offsets pass 2^31 a little after plane 1200.
        for z in [0, 650, 1200, 1230, 1250, 1270, SIDE - 1] {
            let plane = machine.read_plane::<i64>(u, z as usize).unwrap();
            let wrong = (0..)
                .zip(plane)
                .find(|&(place, found)| found != exact(STEPS, [place % SIDE, place / SIDE, z]));
            assert_eq!(wrong, None, "plane {z} on {}", device.info().backend);
        }
    }
}
