//! Grids that are cut into slabs, or saved and restored, keep the interpreter's bits. The ranks are threads.

use fieldsmith_device::{Decomposition, Device, DeviceError, EngineOptions, Machine, Ranks, Tuning, testing};
use fieldsmith_kernel::{
    Axis, Chain, Field, Grid, Interpreter, Precision, Program, Reduction, Sample, Table, Type, index, parity,
    step,
};

const STEPS: [usize; 2] = [5, 6];

/// Uses all that depends on a cell's place: its index and parity, boxes, numbered points, and a confined field.
struct Trial {
    program: Program,
    fields: [Field; 2],
    record: Table,
    largest: Table,
    advance: Chain,
    measure: Chain,
}

impl Trial {
    fn new(grid: Grid) -> Self {
        let [width, height, depth] = grid.extents();
        let traced = Program::trace(grid, Precision::F32, |t| {
            let walls = t.boxes(&[grid.slab(Axis::X, width - 5..width), grid.slab(Axis::Z, 1..depth / 2)]);
            let probes =
                t.points("probes", &Vec::from_iter((0..depth).rev().map(|z| [z % width, z % height, z])));
            let (u, memory) = (t.field("u"), t.confined_field("memory", walls));
            let (record, largest) = (t.table("record", depth, 1), t.table("largest", 1, 1));
            let advance = t.chain("advance", |c| {
                let drive = (index(Axis::Z) + parity(Axis::Z) + probes.number() + step()).convert(Type::F32);
                c.update(memory, 0.5 * memory.here() + u.along(Axis::Z, 1));
                let flux = c.stage("flux", u.along(Axis::Z, -1) + 0.125 * memory.here() + 0.25 * drive);
                let around = grid.axes().iter().map(|&axis| flux.along(axis, 1) - 0.5 * flux.along(axis, -1));
                c.update(u, 0.25 * around.sum::<fieldsmith_kernel::Value>());
                c.scatter(record, 0, probes.region, probes.number(), u.here());
            });
            let measure =
                t.chain("measure", |c| c.reduce(largest, 0, Reduction::Max, -u.along(Axis::X, 1).abs()));
            ([u, memory], record, largest, advance, measure)
        });
        let (program, (fields, record, largest, advance, measure)) = traced.unwrap();
        Self { program, fields, record, largest, advance, measure }
    }

    /// Runs some steps on so many ranks, and the rest on others from the saved planes.
    fn check(&self, device: &Device, schedule: &str, counts: [usize; 2]) {
        let start = |[y, z]: [usize; 2], row: &mut [f32]| {
            (0..).zip(row).for_each(|(x, cell)| *cell = ((7 * x + 13 * y + 29 * z) % 31) as f32);
        };
        let mut expected = Interpreter::new(&self.program);
        expected.fill_field(self.fields[0], start);
        expected.run(self.advance, STEPS[0] + STEPS[1]);
        expected.run(self.measure, 1);
        let options =
            EngineOptions { schedule: schedule.parse().ok(), tuning: Tuning::Off, source_folder: None };
        let load = |ranks: &Ranks| {
            let (mut machine, own) = if ranks.count() == 1 {
                (Machine::new(device, self.program.clone(), &options), 0..self.program.grid().extents()[2])
            } else {
                let shares = Decomposition::new(device, &self.program, &options, ranks).unwrap();
                (Machine::decomposed(device, &self.program, &options, &shares), shares.planes(ranks.rank()))
            };
            machine.as_mut().unwrap().prepare(self.advance, 1).unwrap();
            (machine.unwrap(), own)
        };

        let saved = Ranks::on_threads(counts[0], |ranks| {
            let (mut machine, own) = load(ranks);
            machine.fill_field(self.fields[0], start).unwrap();
            machine.run(self.advance, STEPS[0]).unwrap();
            self.fields.map(|field| machine.save_planes(field, own.clone()).unwrap())
        });
        let saved = [0, 1].map(|field| Vec::from_iter(saved.iter().flat_map(|own| own[field].clone())));
        let title = format!("{:?} on {device:?}, {schedule}, {counts:?} ranks", self.program.grid());
        let (record, grid) = (expected.read_table::<f32>(self.record), self.program.grid());
        let largest = Ranks::on_threads(counts[1], |ranks| {
            let (mut machine, own) = load(ranks);
            for (&field, planes) in self.fields.iter().zip(&saved) {
                machine.restore_planes(field, own.start, &planes[own.clone()]).unwrap();
            }
            machine.resume(self.advance, STEPS[0]).unwrap();
            machine.run(self.advance, STEPS[1]).unwrap();
            machine.run(self.measure, 1).unwrap();
            for z in own.clone().chain(grid.resolve(Axis::Z, own.end as i64)) {
                for field in self.fields {
                    let plane = machine.read_plane::<f32>(field, z).unwrap();
                    assert!(plane == expected.read_plane::<f32>(field, z), "{title}: {field:?} at z = {z}");
                }
            }
            let is_own = |probe: usize| own.contains(&(record.len() - 1 - probe));
            let share = Vec::from_iter(
                (0..record.len()).map(|probe| if is_own(probe) { record[probe] } else { 0.0 }),
            );
            assert_eq!(machine.read_table::<f32>(self.record).unwrap(), share, "{title}");
            machine.read_table::<f32>(self.largest).unwrap()[0]
        });
        assert_eq!(
            largest.into_iter().reduce(f32::max),
            Some(expected.read_table::<f32>(self.largest)[0]),
            "{title}"
        );
    }
}

#[test]
fn slabs_of_a_plane_keep_their_bits() {
    // Deep enough for a CPU to halve them.
    let (open, ring) = (Grid::new(&[37, 803]), Grid::new(&[21, 803]).periodic(Axis::X).periodic(Axis::Z));
    for device in testing::devices() {
        Trial::new(open).check(&device, "streamed,steps=2", [3, 2]);
        Trial::new(open).check(&device, "direct", [1, 5]);
        Trial::new(ring).check(&device, "streamed,steps=2", [3, 1]);
        Trial::new(ring).check(&device, "streamed,steps=2", [1, 2]);
        Trial::new(open.periodic(Axis::Z)).check(&device, "streamed,steps=2", [3, 2]);
    }
}

#[test]
fn slabs_of_a_volume_keep_their_bits() {
    let grid = Grid::new(&[19, 7, 23]).periodic(Axis::X).periodic(Axis::Y);
    for device in testing::devices() {
        Trial::new(grid).check(&device, "streamed,steps=1", [2, 11]);
        Trial::new(grid).check(&device, "streamed,steps=1", [3, 1]);
    }
}

#[test]
fn a_slab_holds_its_share_of_the_memory() {
    let (Trial { program, .. }, options) =
        (Trial::new(Grid::new(&[200, 200, 800])), EngineOptions::default());
    let device = &testing::devices()[0];
    let needs = Ranks::on_threads(4, |ranks| {
        Decomposition::new(device, &program, &options, ranks)
            .unwrap()
            .memory_needed(device, &program)
            .unwrap()
    });
    let whole = Machine::memory_needed(device, &program);
    // Ghosts and halos add at most 24 planes to every 200. Slabs are cut by work, and half of this grid has far more.
    assert!(
        needs.iter().sum::<u64>() <= whole * 224 / 200 && needs.iter().all(|&bytes| bytes < whole / 2),
        "{needs:?}"
    );
}

#[test]
fn more_ranks_than_the_planes_allow_are_refused() {
    let (Trial { program, .. }, device) = (Trial::new(Grid::new(&[20, 5])), &testing::devices()[0]);
    for outcome in
        Ranks::on_threads(3, |ranks| Decomposition::new(device, &program, &EngineOptions::default(), ranks))
    {
        assert!(matches!(outcome, Err(DeviceError::Invalid(message)) if message.contains("at most 2 ranks")));
    }
}
