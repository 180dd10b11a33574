//! Where to cut a grid along z, and how deep the ghosts of its slabs must be.

use fieldsmith_kernel::{Chain, Program, RegionShape};

use crate::cost::CostModel;
use crate::defaults::complete;
use crate::layout::Layouts;
use crate::pass::Pass;
use crate::print::Context;
use crate::schedule::{Knob, Schedule, ScheduleError};
use crate::specialise::{Class, Feature, features};
use crate::target::Target;
use crate::windows::Windows;

/// The cost model counts instructions and bytes, but not the registers and cache that a region's fields take: a plane of
/// absorber has been timed at 2.4 to 3 times a plain one, where the model says 1.8. This makes it 3, since too high a
/// guess costs little: all other slabs share the planes that it moves.
const REGION_WEIGHT: f64 = 2.5;

fn chains_of_the_grid(program: &Program) -> impl Iterator<Item = Chain> + '_ {
    program.chains().filter(|&chain| program[chain].space.index() == 0)
}

/// The ghost planes that one step of any chain needs, and those that a pass needs under a schedule. Neither is 0, so
/// that each slab can also read the plane after its last.
pub fn ghost_planes(
    program: &Program,
    target: &Target,
    schedule: &Schedule,
) -> Result<[usize; 2], ScheduleError> {
    let layouts = &Layouts::new(program, target);
    chains_of_the_grid(program).try_fold([1; 2], |[least, wanted], chain| {
        let (reach, space) =
            (Windows::new(&Pass::fuse(program, chain, 1)).reach().widest()[2], program[chain].space);
        if reach == 0 {
            return Ok([least, wanted]);
        }
        let context = Context { program, layouts, space, layout: &layouts[space], target };
        Ok([least.max(reach), wanted.max(reach * complete(context, chain, schedule)?[Knob::Steps])])
    })
}

/// The first plane of each of some slabs, and the end of the last. They take about equally long, which makes those with
/// absorbers thinner, but none has fewer than `thinnest` planes.
pub fn cut_into_slabs(program: &Program, slabs: usize, thinnest: usize) -> Vec<usize> {
    let costs = plane_costs(program);
    // The cost of the planes before each cut.
    let before = std::iter::once(0.0).chain(costs.iter().scan(0.0, |sum, cost| {
        *sum += cost;
        Some(*sum)
    }));
    let (before, depth, mut cuts): (Vec<f64>, _, _) = (before.collect(), costs.len(), vec![0]);
    for left in (1..=slabs).rev() {
        let start = cuts[cuts.len() - 1];
        let aim = before[start] + (before[depth] - before[start]) / left as f64;
        let allowed = start + thinnest..=depth - (left - 1) * thinnest;
        cuts.extend(allowed.min_by(|&a, &b| (before[a] - aim).abs().total_cmp(&(before[b] - aim).abs())));
    }
    cuts
}

/// The relative time that each plane takes, in the chains that change fields.
fn plane_costs(program: &Program) -> Vec<f64> {
    let [width, height, depth] = program.grid().extents();
    let mut costs = vec![1.0; depth];
    for chain in chains_of_the_grid(program).filter(|&chain| !program[chain].updates.is_empty()) {
        let pass = Pass::fuse(program, chain, 1);
        let all = features(program, &pass, &Windows::new(&pass));
        let model = CostModel::new(&pass, &all);
        costs.iter_mut().for_each(|cost| *cost += model.lean * (width * height) as f64);
        for &feature in &all {
            let Feature::Region(region) = feature else { continue };
            let RegionShape::Boxes(boxes) = &program[region].shape else { continue };
            let extra = REGION_WEIGHT * (model.of(&Class::from([feature])) - model.lean);
            for [x, y, z] in boxes.iter().map(|cells| &cells.0) {
                costs[z.clone()].iter_mut().for_each(|cost| *cost += extra * (x.len() * y.len()) as f64);
            }
        }
    }
    costs
}
