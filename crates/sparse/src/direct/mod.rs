//! Sparse factorisations on the host, by faer. They run on one thread, so that their bits never vary.

mod dissection;
mod plan;

use faer::dyn_stack::{MemBuffer, MemStack, StackReq};
use faer::linalg::solvers::Solve;
use faer::sparse::linalg::cholesky::{
    LdltRef, LltRef, SymbolicCholesky, SymmetricOrdering, factorize_symbolic_cholesky,
};
use faer::sparse::linalg::solvers::Lu;
use faer::sparse::{SparseColMat, SparseColMatRef, SymbolicSparseColMat, Triplet};
use faer::{Conj, MatMut, Par, Side};
use fieldsmith_device::DeviceArray;

pub use plan::{Cost, Plan};

use crate::blocks::HostMatrix;
use crate::error::{Result, SparseError};
use crate::graph::Graph;
use crate::matrix::Matrix;

/// The rank of a component that is not eliminated.
const FIXED: usize = usize::MAX;

/// What the last factorisation gave.
enum Factor {
    /// Of the symmetric part, which is positive definite.
    Cholesky,
    /// Of the symmetric part, without pivoting.
    Ldlt,
    /// Of the matrix itself, with pivoting.
    Lu(Box<Lu<usize, f64>>),
    Singular,
}

/// A factor of the free components of a matrix, analysed once.
pub struct Direct {
    matrix: Matrix,
    /// The free components, as `3 * node + i`, in the order of elimination.
    components: Vec<usize>,
    /// The place of each component in that order.
    ranks: Vec<usize>,
    upper: SymbolicSparseColMat<usize>,
    symbolic: SymbolicCholesky<usize>,
    values: Vec<f64>,
    factor: Factor,
    pub cost: Cost,
    /// Whether the symmetric part is not positive definite.
    pub indefinite: bool,
}

fn no_room<E>(_: E) -> SparseError {
    SparseError::TooLarge("the host has no room for a sparse factorisation".into())
}

fn scratch(size: StackReq) -> Result<MemBuffer> {
    MemBuffer::try_new(size).map_err(no_room)
}

/// The rank, the place in its node's row and the component within that block of each free entry beside a component.
fn entries<'a>(
    graph: &'a Graph,
    ranks: &'a [usize],
    component: usize,
) -> impl Iterator<Item = (usize, usize, usize)> + 'a {
    let nodes = graph.row(component / 3).iter().enumerate();
    let all =
        nodes.flat_map(move |(place, &node)| [0, 1, 2].map(|j| (ranks[3 * node as usize + j], place, j)));
    all.filter(|entry| entry.0 != FIXED)
}

impl Direct {
    pub fn new(matrix: &Matrix, fixed: &[[bool; 3]], plan: &Plan) -> Result<Self> {
        let all = plan.order.iter().flat_map(|&node| 3 * node as usize..3 * node as usize + 3);
        let components: Vec<usize> = all.filter(|&component| !fixed.as_flattened()[component]).collect();
        let mut ranks = vec![FIXED; 3 * fixed.len()];
        for (rank, &component) in components.iter().enumerate() {
            ranks[component] = rank;
        }
        let (mut starts, mut rows) = (vec![0], Vec::new());
        for (rank, &component) in components.iter().enumerate() {
            let others = entries(matrix.pattern(), &ranks, component).map(|entry| entry.0);
            rows.extend(others.filter(|&other| other <= rank));
            starts.push(rows.len());
        }
        let size = components.len();
        let upper = SymbolicSparseColMat::new_unsorted_checked(size, size, starts, None, rows);
        let symbolic = factorize_symbolic_cholesky(
            upper.as_ref(),
            Side::Upper,
            SymmetricOrdering::Identity,
            Default::default(),
        )
        .map_err(no_room)?;
        let mut values = Vec::new();
        values.try_reserve_exact(symbolic.len_val()).map_err(no_room)?;
        let (matrix, factor) = (matrix.clone(), Factor::Singular);
        Ok(Self {
            matrix,
            components,
            ranks,
            upper,
            symbolic,
            values,
            factor,
            cost: plan.cost,
            indefinite: false,
        })
    }

    /// Factorises the symmetric part of the matrix as it now is.
    pub fn factorise(&mut self) -> Result<()> {
        self.factor = Factor::Singular;
        let entries = self.symmetric_part(&self.matrix.sliced.read()?);
        let upper = SparseColMatRef::new(self.upper.as_ref(), &entries);
        let symbolic = &self.symbolic;
        self.values.resize(symbolic.len_val(), 0.0);
        let mut scratch = scratch(StackReq::or(
            symbolic.factorize_numeric_llt_scratch::<f64>(Par::Seq, Default::default()),
            symbolic.factorize_numeric_ldlt_scratch::<f64>(Par::Seq, Default::default()),
        ))?;
        let (stack, values) = (MemStack::new(&mut scratch), &mut self.values);
        self.indefinite = symbolic
            .factorize_numeric_llt(
                values,
                upper,
                Side::Upper,
                Default::default(),
                Par::Seq,
                stack,
                Default::default(),
            )
            .is_err();
        if !self.indefinite {
            self.factor = Factor::Cholesky;
        } else if symbolic
            .factorize_numeric_ldlt(
                values,
                upper,
                Side::Upper,
                Default::default(),
                Par::Seq,
                stack,
                Default::default(),
            )
            .is_ok()
        {
            self.factor = Factor::Ldlt;
        }
        Ok(())
    }

    fn symmetric_part(&self, matrix: &HostMatrix) -> Vec<f64> {
        let mut values = Vec::with_capacity(self.upper.row_idx().len());
        for (rank, &component) in self.components.iter().enumerate() {
            let (node, i) = (component / 3, component % 3);
            let blocks = &matrix.blocks[matrix.pattern.span(node)];
            let above = entries(&matrix.pattern, &self.ranks, component).filter(|entry| entry.0 <= rank);
            values.extend(above.map(|(other, place, j)| match blocks[place][3 * i + j] {
                entry if self.matrix.symmetric => entry,
                entry => 0.5 * (entry + matrix.block(self.components[other] / 3, node)[3 * j + i]),
            }));
        }
        values
    }

    /// Replaces the factor by one of the whole matrix, with pivoting. It is several times as large.
    pub fn factorise_with_pivots(&mut self) -> Result<()> {
        self.values = Vec::new();
        let matrix = self.matrix.sliced.read()?;
        let mut triplets = Vec::new();
        for (rank, &component) in self.components.iter().enumerate() {
            let blocks = &matrix.blocks[matrix.pattern.span(component / 3)];
            let row = entries(&matrix.pattern, &self.ranks, component);
            triplets.extend(
                row.map(|(other, place, j)| Triplet::new(rank, other, blocks[place][component % 3 * 3 + j])),
            );
        }
        let size = self.components.len();
        let whole = SparseColMat::try_new_from_triplets(size, size, &triplets).map_err(no_room)?;
        self.factor = whole.sp_lu().map_or(Factor::Singular, |lu| Factor::Lu(Box::new(lu)));
        Ok(())
    }

    /// Whether the factor solves the system as well as rounding allows, with no iteration around it.
    pub fn is_exact(&self) -> bool {
        self.matrix.symmetric && matches!(self.factor, Factor::Cholesky)
    }

    /// Solves with the factor. Where that gives no finite answer, it gives zero and returns false.
    pub fn apply(&self, load: &DeviceArray, solution: &DeviceArray) -> Result<bool> {
        let mut vector: Vec<f64> = load.read()?;
        let mut free: Vec<f64> = self.components.iter().map(|&component| vector[component]).collect();
        let column = MatMut::from_column_major_slice_mut(&mut free, self.components.len(), 1);
        let mut scratch = scratch(self.symbolic.solve_in_place_scratch::<f64>(1, Par::Seq))?;
        let (stack, symbolic, values) = (MemStack::new(&mut scratch), &self.symbolic, &self.values);
        match &self.factor {
            Factor::Cholesky => {
                LltRef::new(symbolic, values).solve_in_place_with_conj(Conj::No, column, Par::Seq, stack)
            }
            Factor::Ldlt => {
                LdltRef::new(symbolic, values).solve_in_place_with_conj(Conj::No, column, Par::Seq, stack)
            }
            Factor::Lu(lu) => lu.solve_in_place(column),
            Factor::Singular => free.fill(f64::NAN),
        }
        let finite = free.iter().all(|value| value.is_finite());
        vector.fill(0.0);
        if finite {
            self.components.iter().zip(free).for_each(|(&component, value)| vector[component] = value);
        }
        solution.write(&vector)?;
        Ok(finite)
    }
}
