//! What the compiler makes of a small program. That its kernels are right is the conformance suite's concern.

use fieldsmith_compiler::{
    Census, Dialect, Layouts, Parameter, Plan, Planner, Schedule, ScheduleError, Target,
};
use fieldsmith_kernel::{Axis, Element, Grid, Precision, Program, Sample};

const CORE: Target = Target {
    dialect: Dialect::C,
    processors: 2,
    vector_bytes: 32,
    max_workgroup: 1,
    local_bytes: 512 << 10,
    cache_bytes: 32 << 20,
};

/// Sound in two media, one above the other, with a damping layer along the low side of x.
fn plan(target: &Target, [width, depth]: [usize; 2], schedule: &str) -> Result<Plan, ScheduleError> {
    let grid = Grid::new(&[width, depth]);
    let (program, (medium, chain)) = Program::trace(grid, Precision::F32, |t| {
        let (pressure, vx, vz) = (t.field("pressure"), t.field("vx"), t.field("vz"));
        let (medium, stiffness) = (t.field_of("medium", Element::U8), t.table("stiffness", 2, 1));
        let layer = t.boxes(&[grid.slab(Axis::X, 0..12)]);
        let chain = t.chain("sound", |c| {
            c.update(vx, vx.here() - (pressure.here() - pressure.along(Axis::X, -1)));
            c.update(vz, vz.here() - (pressure.here() - pressure.along(Axis::Z, -1)));
            let divergence = (vx.along(Axis::X, 1) - vx.here()) + (vz.along(Axis::Z, 1) - vz.here());
            let next = pressure.here() - stiffness.at(medium.here(), 0) * divergence;
            c.update(pressure, layer.select(0.9 * next, next));
        });
        (medium, chain)
    })
    .unwrap();
    let layouts = Layouts::new(&program, target);
    let mut census = Census::new(&program, &layouts);
    let survey = |z| {
        Census::survey_row(
            &layouts[program[medium].space],
            [0, z],
            &vec![i32::from(z >= depth / 2); width],
            |value| value,
        )
    };
    census.set_index(medium, (0..depth).flat_map(survey).collect());
    Planner { program: &program, layouts: &layouts, census: &census, target }.plan(chain, &schedule.parse()?)
}

fn lean_source(target: &Target, size: [usize; 2], schedule: &str) -> String {
    let launches = plan(target, size, schedule).unwrap().phases.remove(0);
    launches.into_iter().find(|launch| launch.source.name.ends_with("lean")).unwrap().source.text
}

#[test]
fn lean_kernels_read_as_they_did() {
    let schedule = "streamed,steps=2,vector=2";
    insta::assert_snapshot!("cuda", lean_source(&Target::h100(Dialect::Cuda), [4096; 2], schedule));
    insta::assert_snapshot!("opencl", lean_source(&Target::h100(Dialect::OpenCl), [4096; 2], schedule));
    insta::assert_snapshot!("c", lean_source(&CORE, [8192; 2], "streamed,steps=4"));
}

#[test]
fn tiles_own_every_cell_once_and_most_are_lean() {
    let size = [2001, 1999];
    let launches = plan(&Target::h100(Dialect::Cuda), size, "streamed,steps=4").unwrap().phases.remove(0);
    let (mut owners, mut lean) = (vec![0; size[0] * size[1]], 0);
    for launch in launches {
        let Parameter::Tiles(tiles) = &launch.parameters[0] else { panic!("tiles come first") };
        for tile in tiles.chunks(8) {
            let cells = (tile[4]..tile[5])
                .flat_map(|z| (tile[0]..tile[1]).map(move |x| z as usize * size[0] + x as usize));
            for cell in cells {
                owners[cell] += 1;
                lean += usize::from(launch.source.name.ends_with("lean"));
            }
        }
    }
    assert!(owners.iter().all(|&count| count == 1));
    // Two of about twenty columns touch a side, and a few rows the top, the bottom or the interface.
    assert!(lean * 10 > owners.len() * 8, "{lean} lean cells");
}

#[test]
fn another_size_needs_no_other_kernel() {
    let target = Target::h100(Dialect::Cuda);
    assert_eq!(
        lean_source(&target, [4096, 4096], "streamed"),
        lean_source(&target, [5003, 3001], "streamed")
    );
}

#[test]
fn several_steps_a_pass_divide_the_traffic() {
    let bytes_per_update = |schedule| {
        let plan = plan(&Target::h100(Dialect::Cuda), [8192; 2], schedule).unwrap();
        plan.traffic_bytes as f64 / (plan.steps * 8192 * 8192) as f64
    };
    // Three f32 fields in and out are 24 bytes; halos and part-used sectors add up to a fifth.
    assert!((24.0..29.0).contains(&bytes_per_update("streamed,steps=1")));
    assert!((6.0..7.25).contains(&bytes_per_update("streamed,steps=4,vector=4")));
    assert!(bytes_per_update("direct") > 36.0);
}

#[test]
fn a_schedule_is_printed_as_it_is_read() {
    let schedule = plan(&CORE, [100; 2], "streamed, depth=7 ,steps=3").unwrap().schedule;
    assert!(schedule.to_string().starts_with("streamed,steps=3,"));
    assert_eq!(schedule.to_string().parse::<Schedule>(), Ok(schedule));
}

#[test]
fn a_bad_schedule_is_refused_with_its_cause() {
    let cases = [
        ("fast", "`direct`, `resident`, or `streamed`"),
        ("direct,steps=2", "`direct`, `resident`, or `streamed`"),
        ("streamed,step=2", "not one of steps"),
        ("streamed,steps", "needs a whole number"),
        ("streamed,steps=17", "from 1 to 16"),
        ("streamed,vector=3", "power of two"),
        ("streamed,width=2048", "the device allows 1024"),
    ];
    for (text, cause) in cases {
        let message = plan(&Target::h100(Dialect::Cuda), [64; 2], text).unwrap_err().to_string();
        assert!(message.contains(cause), "{text}: {message}");
    }
}
