//! A wall of triangles in a tree of boxes, and the first hit of a step.

use fieldsmith_device::DeviceArray;
use fieldsmith_kernel::map::{Order, leave, repeat, variable, when};
use fieldsmith_kernel::{Value, Vector3, constant, select};
use fieldsmith_study::Error;

use super::curve::Curve;
use crate::engine::Engine;
use crate::field::vector_at;
use crate::space::Point;

/// Chords stay this near their line, as a share of the machine's size. A shallower graze may be missed.
const SAGITTA: f64 = 1e-6;

/// No chord is shorter than this share of a step, which bounds the work.
const SHORTEST_CHORD: f64 = 1.0 / 4096.0;

/// Nodes lie in the order of a walk that enters every box, so a walk that does not needs no stack.
pub struct Wall {
    /// Each node's lowest and highest corner.
    boxes: DeviceArray,
    /// The node after all that it holds, and its triangle, or −1.
    links: DeviceArray,
    triangles: DeviceArray,
}

#[derive(Default)]
struct Tree {
    boxes: Vec<f64>,
    links: Vec<i32>,
}

impl Tree {
    fn add(&mut self, triangles: &[[Point; 3]], faces: &mut [usize]) {
        let along =
            |axis: usize| faces.iter().flat_map(|&face| triangles[face]).map(move |corner| corner[axis]);
        let low = [0, 1, 2].map(|axis| along(axis).fold(f64::INFINITY, f64::min));
        let high = [0, 1, 2].map(|axis| along(axis).fold(f64::NEG_INFINITY, f64::max));
        self.boxes.extend(low.into_iter().chain(high));
        let after = self.links.len() / 2 + 2 * faces.len() - 1;
        self.links.extend([after as i32, if faces.len() == 1 { faces[0] as i32 } else { -1 }]);
        if faces.len() == 1 {
            return;
        }
        let longest = (0..3).max_by(|&a, &b| (high[a] - low[a]).total_cmp(&(high[b] - low[b]))).unwrap_or(0);
        let place = |face: &usize| triangles[*face].iter().map(|corner| corner[longest]).sum::<f64>();
        let half = faces.len() / 2;
        faces.select_nth_unstable_by(half, |a, b| place(a).total_cmp(&place(b)));
        let (first, second) = faces.split_at_mut(half);
        self.add(triangles, first);
        self.add(triangles, second);
    }
}

impl Wall {
    /// There must be at least one triangle.
    pub fn new(engine: &Engine, triangles: &[[Point; 3]]) -> Result<Self, Error> {
        let mut tree = Tree::default();
        tree.add(triangles, &mut (0..triangles.len()).collect::<Vec<_>>());
        Ok(Self {
            boxes: engine.reals("boxes", &tree.boxes, 6, Order::Rows)?,
            links: engine.integers("links", &tree.links, 2)?,
            triangles: engine.reals("triangles", triangles.as_flattened().as_flattened(), 9, Order::Rows)?,
        })
    }

    /// The first triangle that the curve meets, or −1, and the t at which it does. Stretches of the curve are
    /// halved while their boxes touch a triangle's, and doubled while they do not.
    pub(super) fn first_hit(
        &self,
        curve: &Curve,
        step: Value,
        is_first_step: Value,
        size: Value,
    ) -> (Value, Value) {
        let (bend, sagitta) = (curve.bend(), SAGITTA * size);
        // A line may start on the wall.
        let from = variable(select(is_first_step, sagitta / step, 0.0));
        let (width, face) = (variable(constant(1.0)), variable(constant(-1)));
        repeat(0, i32::MAX, |_| {
            leave(!from.get().lt(1.0));
            let (to, slack) = ((from.get() + width.get()).min(1.0), bend * width.get() * width.get());
            let is_short = slack.le(sagitta) | width.get().le(SHORTEST_CHORD);
            let chord = [curve.point(from.get()), curve.point(to)];
            let (is_touching, hit) = self.walk(chord, slack + sagitta, is_short);
            face.set(hit);
            leave(hit.ge(0));
            from.set(select(is_touching & !is_short, from.get(), to));
            width.set(width.get() * select(is_touching, select(is_short, 1.0, 0.5), 2.0));
        });
        let t = variable(constant(1.0));
        when(face.get().ge(0), || {
            let [corner, second, third] = self.corners(face.get());
            let (low, high) = (from.get(), (from.get() + width.get()).min(1.0));
            let normal = (second - corner).cross(third - corner);
            let forward =
                normal * select(normal.dot(curve.point(high) - curve.point(low)).lt(0.0), -1.0, 1.0);
            t.set(curve.meet(|point| forward.dot(point - corner), low, high));
        });
        (face.get(), t.get())
    }

    /// Whether the box of a chord touches that of any triangle, and, if it is short, the first that it pierces.
    fn walk(&self, [from, to]: [Vector3; 2], margin: Value, is_short: Value) -> (Value, Value) {
        let low = [0, 1, 2].map(|axis| from.0[axis].min(to.0[axis]) - margin);
        let high = [0, 1, 2].map(|axis| from.0[axis].max(to.0[axis]) + margin);
        let (node, touched) = (variable(constant(0)), variable(constant(0)));
        let (first, nearest) = (variable(constant(-1)), variable(constant(2.0)));
        repeat(0, self.links.row_count(), |_| {
            let here = node.get();
            let overlaps = |axis: usize| {
                low[axis].le(self.boxes.at(here, axis + 3)) & high[axis].ge(self.boxes.at(here, axis))
            };
            let (is_open, face) = (overlaps(0) & overlaps(1) & overlaps(2), self.links.at(here, 1));
            let is_leaf = is_open & face.ge(0);
            touched.set(select(is_leaf, 1, touched.get()));
            when(is_leaf & is_short, || {
                let (is_pierced, share) = pierce(self.corners(face), from, to);
                let is_first = is_pierced & share.lt(nearest.get());
                first.set(select(is_first, face, first.get()));
                nearest.set(select(is_first, share, nearest.get()));
            });
            let next = select(is_open, here + 1, self.links.at(here, 0));
            node.set(next);
            leave(is_leaf & !is_short | next.ge(self.links.row_count()));
        });
        (touched.get().gt(0), first.get())
    }

    fn corners(&self, face: Value) -> [Vector3; 3] {
        [0, 3, 6].map(|column| vector_at(&self.triangles, face, column))
    }
}

/// Whether a chord passes through a triangle from either side, and at what share of its length.
fn pierce(corners: [Vector3; 3], from: Vector3, to: Vector3) -> (Value, Value) {
    let (chord, [a, b, c]) = (to - from, corners.map(|corner| corner - from));
    // Written so that swapping an edge's ends changes nothing but the sign: no chord slips between neighbours.
    let side = |u: Vector3, v: Vector3| chord.dot(u.cross(v)) - chord.dot(v.cross(u));
    let [first, second, third] = [side(a, b), side(b, c), side(c, a)];
    let is_within = first.min(second).min(third).ge(0.0) | first.max(second).max(third).le(0.0);
    let normal = (b - a).cross(c - a);
    let share = normal.dot(a) / normal.dot(chord);
    // Chords overlap a little, for the same reason.
    (is_within & share.ge(-1e-4) & share.le(1.0 + 1e-4), share)
}
