//! The shapes of cells and their faces, with nodes in VTK's order.

/// The shape of a volume cell. Corners come first, then the middles of edges, of faces and of the cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Shape {
    /// A linear tetrahedron.
    Tet4,
    /// A quadratic tetrahedron.
    Tet10,
    /// A trilinear hexahedron.
    Hex8,
    /// A serendipity hexahedron.
    Hex20,
    /// A triquadratic hexahedron.
    Hex27,
}

/// The shape of a face. Corners come first, then the middles of the edges 0-1, 1-2, …, then the centre.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum FaceShape {
    /// A linear triangle.
    Tri3,
    /// A quadratic triangle.
    Tri6,
    /// A bilinear quadrilateral.
    Quad4,
    /// A serendipity quadrilateral.
    Quad8,
    /// A biquadratic quadrilateral.
    Quad9,
}

const TET_FACES: [&[usize]; 4] =
    [&[0, 2, 1, 6, 5, 4], &[0, 1, 3, 4, 8, 7], &[1, 2, 3, 5, 9, 8], &[2, 0, 3, 6, 7, 9]];

const HEX_FACES: [&[usize]; 6] = [
    &[0, 3, 2, 1, 11, 10, 9, 8, 24],
    &[4, 5, 6, 7, 12, 13, 14, 15, 25],
    &[0, 1, 5, 4, 8, 17, 12, 16, 22],
    &[1, 2, 6, 5, 9, 18, 13, 17, 21],
    &[2, 3, 7, 6, 10, 19, 14, 18, 23],
    &[3, 0, 4, 7, 11, 16, 15, 19, 20],
];

#[rustfmt::skip]
const TET_PARENTS: [&[usize]; 10] = [
    &[0], &[1], &[2], &[3],
    &[0, 1], &[1, 2], &[2, 0], &[0, 3], &[1, 3], &[2, 3],
];

#[rustfmt::skip]
const HEX_PARENTS: [&[usize]; 27] = [
    &[0], &[1], &[2], &[3], &[4], &[5], &[6], &[7],
    &[0, 1], &[1, 2], &[2, 3], &[3, 0], &[4, 5], &[5, 6], &[6, 7], &[7, 4], &[0, 4], &[1, 5], &[2, 6], &[3, 7],
    &[0, 3, 7, 4], &[1, 2, 6, 5], &[0, 1, 5, 4], &[3, 2, 6, 7], &[0, 1, 2, 3], &[4, 5, 6, 7],
    &[0, 1, 2, 3, 4, 5, 6, 7],
];

impl Shape {
    /// Every shape.
    pub const ALL: [Self; 5] = [Self::Tet4, Self::Tet10, Self::Hex8, Self::Hex20, Self::Hex27];

    /// `tet4`, `tet10`, `hex8`, `hex20` or `hex27`.
    pub const fn name(self) -> &'static str {
        ["tet4", "tet10", "hex8", "hex20", "hex27"][self as usize]
    }

    /// How many nodes a cell has.
    pub const fn nodes(self) -> usize {
        [4, 10, 8, 20, 27][self as usize]
    }

    /// The shape that its corners alone make.
    pub const fn linear(self) -> Self {
        match self {
            Self::Tet4 | Self::Tet10 => Self::Tet4,
            _ => Self::Hex8,
        }
    }

    /// How many of its nodes are corners.
    pub const fn corners(self) -> usize {
        self.linear().nodes()
    }

    /// The shape of all its faces.
    pub const fn face_shape(self) -> FaceShape {
        [FaceShape::Tri3, FaceShape::Tri6, FaceShape::Quad4, FaceShape::Quad8, FaceShape::Quad9]
            [self as usize]
    }

    /// The local nodes of each face, anticlockwise as seen from outside. Face 0 is Abaqus's S1, and so on.
    pub fn faces(self) -> impl ExactSizeIterator<Item = &'static [usize]> + Clone {
        let sides = if self.linear() == Self::Tet4 { TET_FACES.len() } else { HEX_FACES.len() };
        (0..sides as u8).map(move |side| self.face(side))
    }

    /// One of [`faces`](Self::faces).
    pub fn face(self, side: u8) -> &'static [usize] {
        let side = usize::from(side);
        let nodes = if self.linear() == Self::Tet4 { TET_FACES[side] } else { HEX_FACES[side] };
        &nodes[..self.face_shape().nodes()]
    }

    /// The corners whose mean a local node is, so that each has the linear weight 1 / their number.
    /// A corner is its own only parent.
    pub fn parents(self, node: usize) -> &'static [usize] {
        if self.linear() == Self::Tet4 { TET_PARENTS[node] } else { HEX_PARENTS[node] }
    }
}

impl FaceShape {
    /// How many nodes a face has.
    pub const fn nodes(self) -> usize {
        [3, 6, 4, 8, 9][self as usize]
    }

    /// How many of its nodes are corners.
    pub const fn corners(self) -> usize {
        match self {
            Self::Tri3 | Self::Tri6 => 3,
            _ => 4,
        }
    }
}
