//! One axis of the box: its cells, its walls and where its unknowns lie.

use std::ops::Range;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Where the unknowns lie, and how they are coupled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Scheme {
    /// Finite volumes around the centres of cells, with the harmonic mean of the conductivity on faces.
    #[default]
    Cell,
    /// Finite volumes around the vertices: 5 points in 2-D, and 7 in 3-D.
    Vertex,
    /// Finite elements: bilinear with 9 points in 2-D, and trilinear with 27 in 3-D.
    Trilinear,
}

/// The left side of a u + b k ∂u/∂n = g, with n outward. The two may not differ in sign, nor both be zero.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Wall {
    /// The weight of the value.
    pub a: f64,
    /// The weight of the flux into the box.
    pub b: f64,
}

impl Wall {
    /// The value is given.
    pub const DIRICHLET: Self = Self { a: 1.0, b: 0.0 };
    /// The flux is given.
    pub const NEUMANN: Self = Self { a: 0.0, b: 1.0 };

    /// Whether it fixes the value.
    pub fn is_dirichlet(self) -> bool {
        self.b == 0.0
    }
}

/// How an axis ends.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Walls {
    /// Its ends are joined.
    Periodic,
    /// At a low wall and a high one.
    Ends([Wall; 2]),
}

/// One axis, cut into equal cells.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Line {
    /// How many cells: one or more.
    pub cells: usize,
    /// The position of the low end.
    pub start: f64,
    /// The distance to the high end.
    pub length: f64,
    /// Where its points lie.
    pub scheme: Scheme,
    /// How it ends.
    pub walls: Walls,
}

impl Line {
    /// The y axis of a 2-D grid: one closed cell of unit depth around zero, whatever the scheme of the others.
    pub const FLAT: Self = Self {
        cells: 1,
        start: -0.5,
        length: 1.0,
        scheme: Scheme::Cell,
        walls: Walls::Ends([Wall::NEUMANN; 2]),
    };

    /// The length of a cell.
    pub fn spacing(&self) -> f64 {
        self.length / self.cells as f64
    }

    /// Whether its ends are joined.
    pub fn is_periodic(&self) -> bool {
        self.walls == Walls::Periodic
    }

    /// The low (0) or high (1) wall, unless it is periodic.
    pub fn wall(&self, side: usize) -> Option<Wall> {
        match self.walls {
            Walls::Periodic => None,
            Walls::Ends(walls) => Some(walls[side]),
        }
    }

    /// How many centres or vertices it has, those on walls and the repeated one included.
    pub fn points(&self) -> usize {
        self.cells + usize::from(self.scheme != Scheme::Cell)
    }

    /// Where a point lies.
    pub fn point_position(&self, point: usize) -> f64 {
        let cells = point as f64 + if self.scheme == Scheme::Cell { 0.5 } else { 0.0 };
        self.start + self.length * (cells / self.cells as f64)
    }

    /// The part of the length that a point stands for: a cell, or half of one at an end vertex.
    pub fn point_length(&self, point: usize) -> f64 {
        let is_end = self.scheme != Scheme::Cell && (point == 0 || point == self.cells);
        if is_end { 0.5 * self.spacing() } else { self.spacing() }
    }

    /// The points that are unknowns.
    pub fn unknown_points(&self) -> Range<usize> {
        let [low, high] = [0, 1].map(|side| usize::from(self.holds(side)));
        low..self.nodes() - high
    }

    /// How many unknowns it has. One cell between two Dirichlet vertices has none.
    pub fn unknowns(&self) -> usize {
        self.unknown_points().len()
    }

    /// The unknown that gives a point its value, unless a wall does.
    pub fn unknown_at(&self, point: usize) -> Option<usize> {
        let (unknowns, node) = (self.unknown_points(), if point == self.nodes() { 0 } else { point });
        unknowns.contains(&node).then(|| node - unknowns.start)
    }

    /// Where an unknown lies.
    pub fn position(&self, unknown: usize) -> f64 {
        self.point_position(self.unknown_points().start + unknown)
    }

    /// The length of an unknown's control volume.
    pub fn control_length(&self, unknown: usize) -> f64 {
        if self.is_periodic() {
            self.spacing()
        } else {
            self.point_length(self.unknown_points().start + unknown)
        }
    }

    pub(super) fn nodes(&self) -> usize {
        if self.is_periodic() { self.cells } else { self.points() }
    }

    /// Whether the node at one end lies on a Dirichlet wall.
    pub(super) fn holds(&self, side: usize) -> bool {
        self.scheme != Scheme::Cell && self.wall(side).is_some_and(Wall::is_dirichlet)
    }

    /// The node on or beside a wall.
    pub(super) fn end(&self, side: usize) -> usize {
        side * (self.nodes() - 1)
    }

    /// The node that is -1, 0 or 1 from another.
    pub(super) fn step(&self, node: usize, distance: i32) -> Option<usize> {
        match distance {
            -1 if node == 0 => self.is_periodic().then(|| self.end(1)),
            1 if node == self.end(1) => self.is_periodic().then_some(0),
            _ => node.checked_add_signed(distance as isize),
        }
    }

    /// The cells that touch both a node and that at a distance from it.
    pub(super) fn shared_cells(
        &self,
        node: usize,
        distance: i32,
    ) -> impl Iterator<Item = usize> + Clone + use<> {
        let below = self.step(node, -1).filter(|_| distance <= 0 && self.scheme != Scheme::Cell);
        below.into_iter().chain((distance >= 0 && node < self.cells).then_some(node))
    }

    /// The entry of a cell's mass matrix for two of its nodes. Finite volumes lump it on the diagonal.
    pub(super) fn mass(&self, distance: i32) -> f64 {
        match (self.scheme, distance) {
            (Scheme::Cell, 0) => self.spacing(),
            (Scheme::Vertex, 0) => self.spacing() / 2.0,
            (Scheme::Trilinear, 0) => self.spacing() / 3.0,
            (Scheme::Trilinear, _) => self.spacing() / 6.0,
            _ => 0.0,
        }
    }

    /// The entry of the whole line's mass matrix for a node and that at a distance from it.
    pub(super) fn shared_mass(&self, node: usize, distance: i32) -> f64 {
        self.mass(distance) * self.shared_cells(node, distance).count() as f64
    }
}
