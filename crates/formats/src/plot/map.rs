//! Fields and materials over a rectangle, with markers on top.

use super::canvas::{Area, Canvas, Pen};
use super::colour::{self, BLANK, INK, MUTED, Rgb, WHITE};
use super::frame::{self, ABOVE, BELOW, Frame, Legend, PNG_DENSITY, Swatch, Symbol, WIDTH};
use super::{Axis, ColourScale, Plane};

/// These stand out against the colours of categories and of both scales, thanks to a white edge.
pub(super) const MARKS: [Rgb; 4] = [[20, 20, 20], [0, 135, 90], [200, 30, 140], [235, 140, 0]];

/// A rectangle of space with its axes and overlays, on which any number of fields can be drawn. Axes with
/// the same unit are drawn to the same scale, as far as the picture's shape allows.
#[derive(Clone, Debug)]
pub struct FieldMap {
    across: Axis,
    up: Axis,
    extent: [[f64; 2]; 2],
    pub(super) is_depth_down: bool,
    area: Area,
    layers: Vec<Layer>,
    regions: Option<Regions>,
}

/// Marks that share a name, and with it a colour.
#[derive(Clone, Debug)]
struct Layer {
    name: String,
    /// Segments have none.
    symbol: Option<Symbol>,
    ends: Vec<[[f64; 2]; 2]>,
}

/// Labels at the resolution of a PNG.
#[derive(Clone, Debug)]
struct Regions {
    labels: Vec<u16>,
    columns: usize,
    hollow: Option<u16>,
}

impl FieldMap {
    /// `extent` holds the outer edges of the cells, `[[x_min, x_max], [z_min, z_max]]`.
    pub fn new(across: Axis, up: Axis, extent: [[f64; 2]; 2]) -> Self {
        const LARGEST: [f32; 2] = [WIDTH - 184.0, 520.0];
        const NARROWEST: f32 = 48.0;
        let extent = [across.exact_span(extent[0]), up.exact_span(extent[1])];
        let [wide, tall] = extent.map(|[low, high]| high - low);
        let aspect = if across.has_unit_of(&up) { (wide / tall) as f32 } else { 1.5 };
        let size = [LARGEST[1] * aspect, LARGEST[0] / aspect];
        let [width, height] = [0, 1].map(|axis| size[axis].clamp(NARROWEST, LARGEST[axis]).round());
        let area = Area::new([72.0 + ((LARGEST[0] - width) / 2.0).round(), ABOVE], [width, height]);
        Self { across, up, extent, is_depth_down: false, area, layers: Vec::new(), regions: None }
    }

    /// Makes the second axis grow downwards, as depth does.
    pub fn depth_down(self) -> Self {
        Self { is_depth_down: true, ..self }
    }

    /// Marks a point. Marks of one `name` share a colour and an entry in the legend.
    pub fn marker(self, name: &str, symbol: Symbol, position: [f64; 2]) -> Self {
        self.mark(name, Some(symbol), [position; 2])
    }

    /// Marks a stretch, such as a probe's face, with a thick line.
    pub fn segment(self, name: &str, from: [f64; 2], to: [f64; 2]) -> Self {
        self.mark(name, None, [from, to])
    }

    fn mark(mut self, name: &str, symbol: Option<Symbol>, ends: [[f64; 2]; 2]) -> Self {
        match self.layers.iter_mut().find(|layer| layer.name == name && layer.symbol == symbol) {
            Some(layer) => layer.ends.push(ends),
            None => self.layers.push(Layer { name: name.to_owned(), symbol, ends: vec![ends] }),
        }
        self
    }

    /// Outlines the regions of a plane of labels over every field, and greys out the label `hollow`.
    pub fn regions<T: Copy + Into<u16>>(self, labels: Plane<'_, T>, hollow: Option<T>) -> Self {
        let Area { left, top, right, bottom } = self.area;
        let size = [right - left, bottom - top].map(|points| (points * PNG_DENSITY) as usize);
        let labels = labels.nearest(size, true).into_iter().map(Into::into).collect();
        Self { regions: Some(Regions { labels, columns: size[0], hollow: hollow.map(Into::into) }), ..self }
    }

    /// Draws a field with its colour bar as a PNG file. NaN is grey.
    pub fn field_png(&self, title: &str, values: Plane<'_, f32>, scale: &ColourScale) -> Vec<u8> {
        let mut canvas = self.backdrop(scale, PNG_DENSITY);
        let size = canvas.pixels_in(self.area).1;
        let (levels, palette) = (scale.levels(&values.smooth(size, self.is_depth_down)), scale.palette());
        canvas.paint_pixels(self.area, |column, row| {
            Some(palette[usize::from(levels[row * size[0] + column])])
        });
        self.draw_overlays(&mut canvas);
        self.frame().draw_title(&mut canvas, title, 0.0);
        canvas.png()
    }

    /// Draws a plane of labels as a PNG file, with `names[label]` in the legend for each label that has a name.
    /// The label `hollow` is white.
    pub fn categories_png<T: Copy + Into<u16>>(
        &self,
        title: &str,
        labels: Plane<'_, T>,
        names: &[impl AsRef<str>],
        hollow: Option<T>,
    ) -> Vec<u8> {
        let hollow = hollow.map(|label| usize::from(label.into()));
        let colour = |label: usize| match hollow {
            Some(hollow) if label == hollow => WHITE,
            Some(hollow) if label > hollow => colour::category(label - 1),
            _ => colour::category(label),
        };
        let patches =
            names.iter().enumerate().map(|(label, name)| (name.as_ref(), Swatch::Patch(colour(label))));
        let mut canvas = self.canvas(&Legend::new(patches.chain(self.swatches())), PNG_DENSITY);
        let size = canvas.pixels_in(self.area).1;
        let pixels = labels.nearest(size, self.is_depth_down);
        canvas.paint_pixels(self.area, |column, row| {
            Some(colour(pixels[row * size[0] + column].into().into()))
        });
        self.clone().regions(labels, None).draw_overlays(&mut canvas);
        self.frame().draw_title(&mut canvas, title, 0.0);
        canvas.png()
    }

    pub(super) fn frame(&self) -> Frame {
        let area = self.area;
        let upward = if self.is_depth_down { [area.top, area.bottom] } else { [area.bottom, area.top] };
        Frame {
            area,
            across: self.across.ruler(self.extent[0], [area.left, area.right], 80.0),
            up: self.up.ruler(self.extent[1], upward, 70.0),
        }
    }

    fn swatches(&self) -> impl Iterator<Item = (&str, Swatch)> {
        self.layers.iter().zip(MARKS.into_iter().cycle()).map(|(layer, colour)| {
            let line = Swatch::Line(Pen::solid(colour, 4.0));
            (layer.name.as_str(), layer.symbol.map_or(line, |symbol| Swatch::Marker(symbol, colour)))
        })
    }

    fn canvas(&self, legend: &Legend, density: f32) -> Canvas {
        let mut canvas = Canvas::white([WIDTH, self.area.bottom + BELOW + legend.height()], density);
        legend.draw(&mut canvas, self.area);
        canvas
    }

    /// The legend and the colour bar.
    pub(super) fn backdrop(&self, scale: &ColourScale, density: f32) -> Canvas {
        let mut canvas = self.canvas(&Legend::new(self.swatches()), density);
        frame::draw_colour_bar(&mut canvas, scale, self.area);
        canvas
    }

    /// All that lies over the field: regions, axes and marks.
    pub(super) fn draw_overlays(&self, canvas: &mut Canvas) {
        if let Some(regions) = &self.regions {
            let size @ [columns, rows] = canvas.pixels_in(self.area).1;
            let labels = Plane::new(&regions.labels, regions.columns).nearest(size, self.is_depth_down);
            let is_edge = |at: usize| {
                (at % columns + 1 < columns && labels[at + 1] != labels[at])
                    || (at / columns + 1 < rows && labels[at + columns] != labels[at])
            };
            // In a fine mixture the outlines would hide everything else.
            let is_outlined = (0..labels.len()).filter(|&at| is_edge(at)).count() < labels.len() / 8;
            let outline = if canvas.density > 1.0 { INK } else { MUTED };
            canvas.paint_pixels(self.area, |column, row| match row * columns + column {
                at if is_outlined && is_edge(at) => Some(outline),
                at => (Some(labels[at]) == regions.hollow).then_some(BLANK),
            });
        }
        let frame = self.frame();
        frame.draw_axes(canvas);
        for (layer, colour) in self.layers.iter().zip(MARKS.into_iter().cycle()) {
            let marks = layer.ends.iter().map(|ends| ends.map(|end| frame.position(end)));
            let visible = marks.filter(|ends| ends.iter().any(|&end| frame.area.contains(end)));
            match layer.symbol {
                Some(symbol) => visible.for_each(|[at, _]| symbol.draw(canvas, at, colour)),
                None => {
                    visible.clone().for_each(|ends| canvas.line(&ends, Pen::solid(WHITE, 6.0)));
                    visible.for_each(|ends| canvas.line(&ends, Pen::solid(colour, 4.0)));
                }
            }
        }
    }
}
