//! The discrete equations on a device: internal forces, the tangent matrix and its solver, and stresses.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Instant;

use fieldsmith_device::{Call, DeviceArray, DeviceError, Maps};
use fieldsmith_kernel::Type;
use fieldsmith_kernel::map::Order;
use fieldsmith_sparse::{
    Assembly, Elements, LinearSolver, Matrix, Method, Nodes, Options, Past, Report, Scatter, SparseError,
    node_vector,
};
use fieldsmith_study::{Context, Diagnostic, Error};

use super::numbering::{self, Numbering, Part};
use crate::case;
use crate::element::{Cells, Routines};
use crate::model::Model;
use crate::vector::{Point, add, subtract};

/// From this ratio of bulk to shear modulus on, multigrid needs twice its usual iterations.
const NEARLY_INCOMPRESSIBLE: f64 = 30.0;
/// So many cells' stresses are on the host at once.
const CELLS_AT_ONCE: usize = 4096;

pub struct System<'a> {
    model: &'a Model,
    numbering: Numbering,
    kernels: Vec<Kernels>,
    displacement: DeviceArray,
    /// Node vectors for whatever goes to the device and comes back.
    input: DeviceArray,
    output: DeviceArray,
    /// The first cell of the batch that is being assembled.
    first: DeviceArray,
    scatter: Call,
    product: Call,
    assembly: Assembly,
    solver: LinearSolver,
    /// Those that the solver's past refers to, by its numbers.
    tangents: BTreeMap<u64, Rc<Tangent>>,
    pub compile_seconds: f64,
}

/// The calls of one part, and the arrays that the host reads after them.
struct Kernels {
    cells: Vec<u32>,
    force: Call,
    health: DeviceArray,
    stiffness: Call,
    stress: Call,
    stresses: DeviceArray,
}

/// Where a tangent matrix was assembled.
pub struct Tangent {
    pub displacement: Vec<Point>,
    pub earlier: Vec<Point>,
    pub factor: f64,
}

/// The parts of a [`System`] that assemble its matrix.
struct Assembler<'a> {
    model: &'a Model,
    numbering: &'a Numbering,
    kernels: &'a [Kernels],
    /// For the displacement, its latest change, and the first cell of a batch.
    arrays: [&'a DeviceArray; 3],
    assembly: &'a Assembly,
}

/// What the cells do at a displacement.
pub struct Response {
    pub forces: Vec<Point>,
    pub energy: f64,
    /// The least J, and its cell.
    pub least_volume: (f64, u32),
}

impl<'a> System<'a> {
    pub fn new(model: &'a Model, context: &Context) -> Result<Self, Error> {
        let (mesh, nodes) = (&model.mesh, model.mesh.points.len());
        let maps = Maps::new(context.device, context.precision, &context.engine);
        let (numbering, parts) = (Numbering::new(mesh), numbering::parts(model));
        let vector = |name| node_vector(&maps, name, nodes).map_err(explain);
        let (positions, displacement) = (vector("positions")?, vector("displacement")?);
        let (input, output) = (vector("input")?, vector("output")?);
        numbering.write(&positions, &mesh.points)?;
        let first = maps.array("first", Type::I32, 1, 1, Order::Rows)?;

        let of_parts = parts.iter().map(|Part { shape, cells, .. }| {
            (shape.nodes(), numbering.rows_of(cells.iter().flat_map(|&cell| mesh.cell(cell).nodes)), true)
        });
        let of_faces = (model.loads.pressures.iter()).map(|pressure| {
            (pressure.nodes_each, numbering.rows_of(&pressure.nodes), model.loads.is_symmetric)
        });
        let lists: Vec<_> = of_parts.chain(of_faces).collect();
        let groups: Vec<Elements> = (lists.iter())
            .map(|&(nodes_each, ref connectivity, symmetric)| Elements {
                nodes_each,
                connectivity,
                symmetric,
            })
            .collect();
        context.progress("building the matrix", 0, 0)?;
        let matrix = Matrix::new(&maps, nodes, &groups).map_err(explain)?;
        let assembly = Assembly::new(&matrix, &groups).map_err(explain)?;

        let (mut kernels, mut buffers) = (Vec::new(), Vec::new());
        for (number, Part { shape, cells, materials }) in parts.into_iter().enumerate() {
            let own = |&cell: &u32| {
                materials.partition_point(|&other| other < model.materials.of_cell[cell as usize])
            };
            let described = Cells {
                shape,
                connectivity: groups[number].connectivity,
                materials: &materials
                    .iter()
                    .map(|&index| &model.materials.list[index as usize])
                    .collect::<Vec<_>>(),
                material_of: &cells.iter().map(|cell| own(cell) as u32).collect::<Vec<_>>(),
            };
            let routines = Routines::new(&maps, described, &positions, &displacement)?;
            let (forces, health) =
                (routines.buffer("forces", 3 * shape.nodes())?, routines.buffer("health", 2)?);
            let force = routines.force(&forces, Some(&health))?;
            let stiffness = routines.stiffness(assembly.buffer(number), Some(&first), Some(&input))?;
            let (stresses, stress) = routines.stresses()?;
            kernels.push(Kernels { cells, force, health, stiffness, stress, stresses });
            buffers.push(forces);
        }
        let scatter = Scatter::new(&maps, nodes, &groups[..kernels.len()])
            .and_then(|scatter| scatter.call(&buffers.iter().collect::<Vec<_>>(), &output))
            .map_err(explain)?;
        let product = matrix.product(&input, &output).map_err(explain)?;
        context.progress("choosing a method", 0, 0)?;
        let solver = linear_solver(model, &numbering, &matrix).map_err(explain)?;

        context.progress("compiling", 0, 0)?;
        let started = Instant::now();
        let own = kernels.iter().flat_map(|part| [&part.stiffness, &part.force, &part.stress]);
        maps.compile(&own.chain([&scatter]).chain(assembly.calls()).collect::<Vec<_>>())?;
        let compile_seconds = started.elapsed().as_secs_f64();
        Ok(Self {
            model,
            numbering,
            kernels,
            displacement,
            input,
            output,
            first,
            scatter,
            product,
            assembly,
            solver,
            tangents: BTreeMap::new(),
            compile_seconds,
        })
    }

    /// The case's word for the method in use.
    pub fn method(&self) -> &'static str {
        if self.solver.method() == Method::Multigrid { "multigrid" } else { "direct" }
    }

    pub fn respond(&self, displacement: &[Point]) -> Result<Response, Error> {
        self.numbering.write(&self.displacement, displacement)?;
        self.kernels.iter().try_for_each(|part| part.force.run())?;
        self.scatter.run()?;
        let (mut energy, mut least_volume) = (0.0, (f64::INFINITY, 0));
        for part in &self.kernels {
            for (health, &cell) in part.health.read::<f64>()?.chunks(2).zip(&part.cells) {
                energy += health[0];
                let volume = if health[0].is_finite() { health[1] } else { health[1].min(0.0) };
                if volume < least_volume.0 {
                    least_volume = (volume, cell);
                }
            }
        }
        Ok(Response { forces: self.numbering.read(&self.output)?, energy, least_volume })
    }

    /// Assembles the tangent at a displacement that Newton's method has reached from an `earlier` one. It is exact if
    /// they are the same.
    pub fn linearise(&mut self, displacement: &[Point], earlier: &[Point], factor: f64) -> Result<(), Error> {
        let tangent = Tangent { displacement: displacement.to_vec(), earlier: earlier.to_vec(), factor };
        let (assembler, solver) = self.parts();
        let number = solver.update(&assembler.assemble(&tangent).map_err(explain)?);
        self.tangents.insert(number, Rc::new(tangent));
        let needed = self.solver.past().matrices();
        self.tangents.retain(|number, _| needed.contains(number));
        Ok(())
    }

    fn parts(&mut self) -> (Assembler<'_>, &mut LinearSolver) {
        let Self { model, numbering, kernels, displacement, input, first, assembly, solver, .. } = self;
        (Assembler { model, numbering, kernels, arrays: [displacement, input, first], assembly }, solver)
    }

    /// The history of the linear solver, and the tangents that it refers to.
    pub fn past(&self) -> (Past, BTreeMap<u64, Rc<Tangent>>) {
        (self.solver.past(), self.tangents.clone())
    }

    /// Takes on the [`past`](Self::past) of another.
    pub fn relive(
        &mut self,
        past: &Past,
        tangents: BTreeMap<u64, Rc<Tangent>>,
        is_cancelled: &dyn Fn() -> bool,
    ) -> Result<(), Error> {
        let (assembler, solver) = self.parts();
        solver
            .relive(past, |number| assembler.assemble(&tangents[&number]), is_cancelled)
            .map_err(explain)?;
        self.tangents = tangents;
        Ok(())
    }

    /// The tangent times a vector, heedless of constraints.
    pub fn product(&self, vector: &[Point]) -> Result<Vec<Point>, Error> {
        self.numbering.write(&self.input, vector)?;
        self.product.run()?;
        Ok(self.numbering.read(&self.output)?)
    }

    /// The motion of the free components that the tangent turns into a load.
    pub fn solve(
        &mut self,
        load: &[Point],
        tolerance: f64,
        is_cancelled: &dyn Fn() -> bool,
    ) -> Result<(Vec<Point>, Report), Error> {
        self.numbering.write(&self.input, load)?;
        let report =
            self.solver.solve(&self.input, &self.output, tolerance, is_cancelled).map_err(explain)?;
        Ok((self.numbering.read(&self.output)?, report))
    }

    /// Visits each cell with what [`Routines::stresses`] stores for it.
    pub fn stresses(&self, displacement: &[Point], mut visit: impl FnMut(u32, &[f64])) -> Result<(), Error> {
        self.numbering.write(&self.displacement, displacement)?;
        for Kernels { cells, stress, stresses, .. } in &self.kernels {
            stress.run()?;
            for (start, cells) in (0..).step_by(CELLS_AT_ONCE).zip(cells.chunks(CELLS_AT_ONCE)) {
                let rows = stresses.read_rows::<f64>(start..start + cells.len())?;
                cells.iter().zip(rows.chunks(stresses.columns())).for_each(|(&cell, row)| visit(cell, row));
            }
        }
        Ok(())
    }
}

impl Assembler<'_> {
    /// Returns the positions of the nodes.
    fn assemble(&self, tangent: &Tangent) -> Result<Vec<Point>, SparseError> {
        let (Model { mesh, loads, .. }, [moved, change, first]) = (self.model, self.arrays);
        let Tangent { displacement, earlier, factor } = tangent;
        self.numbering.write(moved, displacement)?;
        change.write(
            self.numbering.arrange(|node| subtract(displacement[node], earlier[node])).as_flattened(),
        )?;
        self.assembly.run(|group: usize, batch: std::ops::Range<usize>| {
            let Some(Kernels { stiffness, .. }) = self.kernels.get(group) else {
                let pressure = &loads.pressures[group - self.kernels.len()];
                let entries = pressure.matrices(batch, (mesh, displacement, *factor), loads.is_symmetric);
                let entries = entries.map_err(|cause| DeviceError::Invalid(cause.to_string()))?;
                return self.assembly.buffer(group).write_rows(0, &entries);
            };
            first.write(&[batch.start as i32])?;
            stiffness.set_items(batch.len())?;
            stiffness.run()
        })?;
        Ok(self.numbering.arrange(|node| add(mesh.points[node], displacement[node])))
    }
}

fn linear_solver(model: &Model, numbering: &Numbering, matrix: &Matrix) -> Result<LinearSolver, SparseError> {
    let nodes = Nodes {
        positions: &numbering.arrange(|node| model.mesh.points[node]),
        fixed: &numbering.arrange(|node| model.constraints.fixed[node]),
        parents: &numbering.parents(&model.mesh),
    };
    let method = match model.case.method {
        case::Method::Auto => Method::Automatic,
        case::Method::Direct => Method::Direct,
        case::Method::Multigrid => Method::Multigrid,
    };
    let nearly_incompressible =
        model.materials.list.iter().any(|material| material.incompressibility() > NEARLY_INCOMPRESSIBLE);
    LinearSolver::new(matrix, &nodes, &Options { method, nearly_incompressible, ..Options::default() })
}

fn explain(cause: SparseError) -> Error {
    match cause {
        SparseError::Device(cause) => cause.into(),
        SparseError::Cancelled => Error::interrupted(),
        SparseError::TooLarge(limit) => Error::failure(Diagnostic::error(limit).at("method", "")),
        SparseError::Invalid(_) => Error::failed(cause),
    }
}
