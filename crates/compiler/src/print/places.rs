//! How a kernel finds an entry of a table, or a cell of a grid other than its own.

use fieldsmith_kernel::Axis;

use crate::layout::TableLayout;

/// The names by which a kernel knows a table.
pub(super) struct TableNames {
    pub entries: String,
    pub rows: String,
    pub layout: TableLayout,
}

impl TableNames {
    /// Entries from the start of a row to one of its columns.
    pub fn column(&self, column: usize) -> String {
        if self.layout.is_transposed { format!("{column} * ({} + 1)", self.rows) } else { column.to_string() }
    }

    pub fn entry(&self, row: &str, column: usize) -> String {
        format!("{}[{row} * {} + {}]", self.entries, self.layout.row_stride, self.column(column))
    }
}

/// The names by which a kernel knows the layout of a grid that coarsens its own.
pub(super) struct CoarserNames {
    pub halved: [bool; 3],
    pub origin: String,
    pub pitch: String,
    pub plane: String,
    pub extents: [String; 3],
}

impl CoarserNames {
    /// The coarse position that holds a fine one.
    pub fn position(&self, axis: Axis, fine: &str) -> String {
        if self.halved[axis.index()] { format!("(({fine}) >> 1)") } else { format!("({fine})") }
    }

    /// The element that holds a fine cell.
    pub fn element(&self, fine: [String; 3]) -> String {
        let [x, y, z] = Axis::ALL.map(|axis| self.position(axis, &fine[axis.index()]));
        format!("{} + {x} + {y} * {} + {z} * {}", self.origin, self.pitch, self.plane)
    }

    /// Whether a position of the fine grid gives its value to a coarse one.
    pub fn keeps(&self, axis: Axis, fine: &str, parity: &str) -> String {
        if !self.halved[axis.index()] {
            return "1".into();
        }
        format!("{parity} == 0 && {} < {}", self.position(axis, fine), self.extents[axis.index()])
    }
}

/// The names by which a kernel knows a field that it gathers from.
pub(super) struct GatheredNames {
    pub field: String,
    /// The origin and the number of cells; then, unless it has one axis, the cells of a row and of a plane,
    /// each with the padding that follows it.
    pub sizes: Vec<String>,
}

impl GatheredNames {
    /// The value in the cell with some number.
    pub fn read(&self, number: &str) -> String {
        let [origin, cells, runs @ ..] = &self.sizes[..] else { unreachable!("two sizes are always there") };
        let padding = runs.chunks(2).map(|run| format!(" + (offset){number} / {} * {}", run[0], run[1]));
        let place = format!("{origin} + (offset){number}{}", padding.collect::<String>());
        format!("{number} >= 0 && {number} < {cells} ? {}[{place}] : 0", self.field)
    }
}
