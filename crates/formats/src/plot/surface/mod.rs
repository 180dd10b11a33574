//! The outside of a finite-element mesh, shaded and coloured.

mod depth;
mod patch;
mod skin;
mod view;

use self::depth::DepthBuffer;
use self::patch::Vector;
use self::skin::{Image, Skin};
use self::view::{Projection, View};
use super::canvas::{Anchor, Area, Canvas, Pen, Point, Text};
use super::colour::{self, INK, Rgb};
use super::frame::{self, ABOVE, BELOW, Legend, PNG_DENSITY, Swatch, WIDTH};
use super::{ColourScale, Symbol};
use crate::mesh::{Group, Mesh};

/// Room for the triad.
const LEFT: f32 = 72.0;
const MARGIN: f32 = 16.0;
const HEIGHTS: [f32; 2] = [150.0, 500.0];

const FEATURE: Pen = Pen::solid(INK, 0.8);
const CELL_EDGE: Pen = Pen::solid(INK, 0.22);
const OUTLINE: Pen = Pen::solid([150; 3], 0.7);
const GHOST: Rgb = [243; 3];
const UNMARKED: Rgb = [226; 3];

/// A part seen from a direction that suits its shape, with its edges and an axis triad.
pub struct SurfacePlot<'a> {
    skin: Skin<'a>,
    displaced: Option<(Vec<Vector>, f64)>,
}

impl<'a> SurfacePlot<'a> {
    /// The undeformed part.
    pub fn new(mesh: &'a Mesh) -> Self {
        Self { skin: Skin::new(mesh), displaced: None }
    }

    /// Moves each node by `magnification` times its displacement, and outlines the undeformed shape.
    /// The legend states a magnification other than 1.
    pub fn displaced(self, displacements: &[[f64; 3]], magnification: f64) -> Self {
        assert_eq!(displacements.len(), self.skin.mesh.points.len(), "each node needs a displacement");
        let moved =
            |(point, shift): (&Vector, &Vector)| [0, 1, 2].map(|i| point[i] + magnification * shift[i]);
        let points = self.skin.mesh.points.iter().zip(displacements).map(moved).collect();
        Self { displaced: Some((points, magnification)), ..self }
    }

    /// Draws a value at each node, with its colour bar, as a PNG file. NaN is grey.
    pub fn field_png(&self, title: &str, values: &[f64], scale: &ColourScale) -> Vec<u8> {
        assert_eq!(values.len(), self.skin.mesh.points.len(), "each node needs a value");
        let (view, width) = (self.best_view(), WIDTH - 184.0);
        let height = (width / view.aspect(self.extent())).clamp(HEIGHTS[0], HEIGHTS[1]).round();
        let area = Area::new([LEFT, ABOVE], [width, height]);
        let mut canvas = self.canvas(title, area, Vec::new());
        frame::draw_colour_bar(&mut canvas, scale, area);
        let palette = scale.palette();
        let colour = |value| palette[usize::from(scale.level(value))];
        self.draw(&mut canvas, area, view, |_, node| values[node as usize], colour);
        canvas.png()
    }

    /// Draws a set-up from two opposite sides as a PNG file, with a colour and an entry in the legend for each
    /// (label, group). Later groups cover earlier ones; a group without cells or faces is drawn as dots.
    pub fn groups_png(&self, title: &str, groups: &[(&str, &Group)]) -> Vec<u8> {
        let (mut marks, mut dots, mut swatches) = (vec![None; self.skin.faces.len()], Vec::new(), Vec::new());
        let mut colours = Vec::new();
        for (index, &(label, group)) in groups.iter().enumerate() {
            let faces = self.skin.mesh.group_faces(group);
            let is_volume = faces.is_empty() && !group.cells.is_empty();
            let colour = if is_volume {
                colour::category(index)
            } else {
                colour::SERIES[index % colour::SERIES.len()]
            };
            colours.push(colour);
            let mut is_shown = false;
            for (mark, face) in marks.iter_mut().zip(&self.skin.faces) {
                let is_member =
                    if is_volume { group.cells.binary_search(&face.cell) } else { faces.binary_search(face) }
                        .is_ok();
                *mark = if is_member { Some(index) } else { *mark };
                is_shown |= is_member;
            }
            if is_shown || is_volume {
                swatches.push((label, Swatch::Patch(colour)));
            } else {
                let nodes = self.skin.mesh.group_nodes(group);
                dots.extend(nodes.iter().step_by(nodes.len() / 200 + 1).map(|&node| (node, colour)));
                swatches.push((label, Swatch::Marker(Symbol::Circle, colour)));
            }
        }

        let view = self.best_view();
        let areas = two_areas(view.aspect(self.extent()));
        let mut canvas = self.canvas(title, Area { left: MARGIN, ..areas[1] }, swatches);
        for (area, view) in areas.into_iter().zip([view, view.opposite()]) {
            let mark = |face: usize, _| marks[face].map_or(f64::NAN, |index| index as f64);
            let colour = |mark: f32| if mark.is_nan() { UNMARKED } else { colours[mark.round() as usize] };
            let projection = self.draw(&mut canvas, area, view, mark, colour);
            for &(node, colour) in &dots {
                let [x, y, _] = projection.of(self.points()[node as usize]);
                Symbol::Circle.draw(&mut canvas, in_points(area, [x, y]), colour);
            }
        }
        canvas.png()
    }

    fn points(&self) -> &[Vector] {
        self.displaced.as_ref().map_or(&self.skin.mesh.points, |(points, _)| points)
    }

    /// All that a picture must hold.
    fn extent(&self) -> impl Iterator<Item = Vector> {
        self.skin
            .nodes
            .iter()
            .flat_map(|&node| [self.points(), &self.skin.mesh.points].map(|points| points[node as usize]))
    }

    /// The view that shows most of the part and in which it least hides itself, with a bias towards custom.
    fn best_view(&self) -> View {
        let score = |(rank, view): (usize, View)| {
            let projection = &view.fit(self.extent(), [120, 96]);
            let buffer = Image { skin: &self.skin, points: self.points(), projection }.render(|_, _| 0.0);
            let in_sight = (buffer.covered() as f64 / buffer.facing).min(1.0);
            let bias = if rank == 0 { 1.4 } else { 1.0 };
            (bias * in_sight.powi(3) * buffer.facing / projection.scale.powi(2), view)
        };
        let scores = View::candidates(self.extent()).into_iter().enumerate().map(score);
        scores.rev().max_by(|a, b| a.0.total_cmp(&b.0)).expect("there is always a view").1
    }

    /// With the title, and the legend beneath `area`.
    fn canvas(&self, title: &str, area: Area, swatches: Vec<(&str, Swatch)>) -> Canvas {
        let magnified = self.displaced.iter().filter(|(_, factor)| *factor != 1.0);
        let note: String =
            magnified.map(|(_, factor)| format!("displacements drawn × {}", *factor as f32)).collect();
        let outline = self.displaced.as_ref().map(|_| ("undeformed", Swatch::Line(OUTLINE)));
        let legend = Legend::new(swatches.into_iter().chain(outline).chain([(note.as_str(), Swatch::None)]));
        let mut canvas = Canvas::white([WIDTH, area.bottom + MARGIN + legend.height()], PNG_DENSITY);
        // A legend leaves room for an axis above itself, and there is none here.
        legend.draw(&mut canvas, Area { bottom: area.bottom + MARGIN - BELOW, ..area });
        canvas.text(
            &Text::within(title, 15.0, WIDTH - LEFT - MARGIN),
            [LEFT, ABOVE / 2.0],
            Anchor::Start,
            INK,
        );
        canvas
    }

    fn draw(
        &self,
        canvas: &mut Canvas,
        area: Area,
        view: View,
        value: impl Fn(usize, u32) -> f64,
        colour: impl Fn(f32) -> Rgb,
    ) -> Projection {
        let projection = view.fit(self.extent(), canvas.pixels_in(area).1);
        let image = Image { skin: &self.skin, points: self.points(), projection: &projection };
        let undeformed = Image { points: &self.skin.mesh.points, ..image };
        let (solid, ghost) =
            (image.render(value), self.displaced.as_ref().map(|_| undeformed.render(|_, _| 0.0)));
        canvas.paint_pixels(area, |column, row| {
            let at = |buffer: &DepthBuffer| buffer.get(column, projection.size[1] - 1 - row);
            let shaded = at(&solid)
                .map(|seen| colour(seen.value).map(|full| (f32::from(full) * seen.brightness) as u8));
            shaded.or_else(|| ghost.as_ref().and_then(at).map(|_| GHOST))
        });

        let edges = |is_feature| self.skin.edges.iter().filter(move |edge| edge.is_feature == is_feature);
        let mut stroke = |line: &[[f64; 2]], pen: &dyn Fn([f64; 2]) -> Pen| {
            for stretch in line.split(|[x, _]| x.is_nan()).filter(|stretch| stretch.len() > 1) {
                let points: Vec<Point> = stretch.iter().map(|&pixel| in_points(area, pixel)).collect();
                canvas.line(&points, pen(stretch[stretch.len() / 2]));
            }
        };
        if let Some(ghost) = &ghost {
            stroke(&undeformed.trace(edges(true), &[&solid, ghost]), &|_| OUTLINE);
        }
        // Light over the dark end of a colour scale.
        let fine_pen =
            |[x, y]: [f64; 2]| match solid.get(x as usize, y as usize).map(|seen| colour(seen.value)) {
                Some([..110, ..70, _]) => Pen { colour: [175; 3], ..CELL_EDGE },
                _ => CELL_EDGE,
            };
        // Lines need pixels between them, or they hide the colours.
        let room = solid.covered();
        if room >= 24 * self.skin.edges.len() {
            stroke(&image.trace(edges(false), &[&solid]), &fine_pen);
        }
        let features = image.trace(edges(true), &[&solid]);
        stroke(&features, &|_| if room >= 12 * features.len() { FEATURE } else { CELL_EDGE });
        view.draw_triad(canvas, [area.left - LEFT / 2.0 + 4.0, area.bottom - 24.0]);
        projection
    }
}

fn in_points(area: Area, [x, y]: [f64; 2]) -> Point {
    [area.left + x as f32 / PNG_DENSITY, area.bottom - y as f32 / PNG_DENSITY]
}

/// One above the other for a wide part, and otherwise side by side.
fn two_areas(aspect: f32) -> [Area; 2] {
    let is_wide = aspect > 2.0;
    let width = if is_wide { WIDTH - MARGIN } else { (WIDTH - MARGIN) / 2.0 } - LEFT;
    let height = (width / aspect).clamp(80.0, if is_wide { HEIGHTS[1] / 2.0 } else { HEIGHTS[1] }).round();
    let second = if is_wide { [LEFT, ABOVE + height + MARGIN] } else { [2.0 * LEFT + width, ABOVE] };
    [[LEFT, ABOVE], second].map(|corner| Area::new(corner, [width, height]))
}
