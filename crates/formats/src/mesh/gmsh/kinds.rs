//! Gmsh's numbers for types of element.

use crate::mesh::Shape;

#[derive(Clone, Copy)]
pub(super) enum Kind {
    /// With the place in the file of each of VTK's nodes.
    Cell(Shape, &'static [u8]),
    Face {
        corners: usize,
        nodes: usize,
    },
    Line {
        nodes: usize,
    },
    Point,
}

const HEX: [u8; 27] =
    [0, 1, 2, 3, 4, 5, 6, 7, 8, 11, 13, 9, 16, 18, 19, 17, 10, 12, 14, 15, 22, 23, 21, 24, 20, 25, 26];

impl Kind {
    pub(super) fn numbered(number: u64) -> Result<Self, String> {
        let unsupported = |name: &str| {
            Err(format!(
                "element type {number} ({name}) is not supported; use tetrahedra or hexahedra of order 1 or 2"
            ))
        };
        Ok(match number {
            1 => Self::Line { nodes: 2 },
            2 => Self::Face { corners: 3, nodes: 3 },
            3 => Self::Face { corners: 4, nodes: 4 },
            4 => Self::Cell(Shape::Tet4, &[]),
            5 => Self::Cell(Shape::Hex8, &[]),
            8 => Self::Line { nodes: 3 },
            9 => Self::Face { corners: 3, nodes: 6 },
            10 => Self::Face { corners: 4, nodes: 9 },
            11 => Self::Cell(Shape::Tet10, &[0, 1, 2, 3, 4, 5, 6, 7, 9, 8]),
            12 => Self::Cell(Shape::Hex27, &HEX),
            15 => Self::Point,
            16 => Self::Face { corners: 4, nodes: 8 },
            17 => Self::Cell(Shape::Hex20, &HEX),
            6 | 13 | 18 => return unsupported("prism"),
            7 | 14 | 19 => return unsupported("pyramid"),
            20..=33 | 36..=66 | 71..=83 | 90..=132 => return unsupported("order 3 or higher"),
            _ => return unsupported("unknown"),
        })
    }

    pub(super) fn nodes(self) -> usize {
        match self {
            Self::Cell(shape, _) => shape.nodes(),
            Self::Face { nodes, .. } | Self::Line { nodes } => nodes,
            Self::Point => 1,
        }
    }

    pub(super) fn dimension(self) -> u64 {
        match self {
            Self::Cell(..) => 3,
            Self::Face { .. } => 2,
            Self::Line { .. } => 1,
            Self::Point => 0,
        }
    }
}
