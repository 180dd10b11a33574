//! Lines that run for a length, and the points along them.

use std::f64::consts::TAU;

use fieldsmith_study::Error;

use crate::case::Direction;
use crate::problem::Lines;
use crate::relay::Relay;
use crate::session::Session;
use crate::space::Point;
use crate::tracer::{End, Ending, Log, Plan, Recording, Stepping};

/// Lines that were traced without their paths are followed again for pictures: this many, for about this many turns.
const SKETCHED_LINES: usize = 6;
const SKETCHED_TURNS: f64 = 8.0;
const POINTS_IN_A_TURN: f64 = 240.0;

pub struct Path {
    pub line: usize,
    /// From the start on.
    pub points: Vec<Point>,
    pub lengths: Vec<f64>,
    /// Of the whole line.
    pub end: End,
}

pub struct Traced {
    pub endings: Vec<Ending>,
    /// For each line, if the plan records them.
    pub paths: Vec<Path>,
}

/// For lines that record nothing.
impl Log for () {
    fn words(&self) -> usize {
        0
    }

    fn pack(&self, _: &mut Vec<f64>) {}

    fn unpack(&mut self, words: &[f64]) -> Option<()> {
        words.is_empty().then_some(())
    }
}

impl Log for Path {
    fn words(&self) -> usize {
        4 * self.points.len()
    }

    fn pack(&self, words: &mut Vec<f64>) {
        words.extend(
            self.points.iter().zip(&self.lengths).flat_map(|(&[x, y, z], &length)| [x, y, z, length]),
        );
    }

    fn unpack(&mut self, words: &[f64]) -> Option<()> {
        let (rows @ [_, ..], []) = words.as_chunks() else { return None };
        (self.points, self.lengths) = rows.iter().map(|&[x, y, z, length]| ([x, y, z], length)).unzip();
        Some(())
    }
}

impl Traced {
    /// `name` is that of the task in a checkpoint.
    pub fn new(
        session: &Session,
        plan: Plan,
        starts: &[Point],
        relay: &mut Relay,
        name: &'static str,
    ) -> Result<Self, Error> {
        let bundle = session.tracer().bundle(&Plan { wall: session.wall.as_ref(), ..plan }, starts)?;
        let Recording::Every(spacing) = plan.recording else {
            let endings = relay.follow(name, bundle, &mut vec![(); starts.len()], |(), _| {})?;
            return Ok(Self { endings, paths: Vec::new() });
        };
        let path = |(line, &start)| Path { line, points: vec![start], lengths: vec![0.0], end: End::Limit };
        let mut paths: Vec<Path> = starts.iter().enumerate().map(path).collect();
        let endings = relay.follow(name, bundle, &mut paths, |path, record| {
            path.points.push(record.point);
            path.lengths.push(record.length);
        })?;
        for (path, ending) in paths.iter_mut().zip(&endings) {
            path.end = ending.end;
            if ending.length - path.lengths[path.lengths.len() - 1] > 1e-3 * spacing {
                path.points.push(ending.point);
                path.lengths.push(ending.length);
            }
        }
        Ok(Self { endings, paths })
    }

    /// Along B, and against it.
    pub fn both_ways(session: &Session, lines: &Lines, relay: &mut Relay) -> Result<[Vec<Ending>; 2], Error> {
        let mut follow = |direction, name| {
            Self::new(session, Plan { direction, ..lines.plan }, &lines.starts, relay, name)
        };
        Ok([follow(Direction::AlongB, "forward")?.endings, follow(Direction::AgainstB, "backward")?.endings])
    }
}

impl Path {
    /// The beginnings of a few of some lines that have been traced.
    pub fn sketches(session: &Session, lines: &Lines, endings: &[Ending]) -> Result<Vec<Self>, Error> {
        let count = endings.len().min(SKETCHED_LINES);
        let chosen: Vec<usize> = (0..count).map(|at| (2 * at + 1) * endings.len() / (2 * count)).collect();
        let turn = TAU * session.problem.magnet.size();
        let longest = chosen.iter().map(|&line| endings[line].length).fold(0.0, f64::max);
        let length = longest.min(SKETCHED_TURNS * turn);
        if length == 0.0 {
            return Ok(Vec::new());
        }
        let stepping = Stepping::Adaptive(session.problem.tolerance.max(1e-7));
        let recording = Recording::Every(length.min(turn) / POINTS_IN_A_TURN);
        let plan = Plan::new("drawing lines", stepping, lines.plan.direction);
        let plan = Plan { length, recording, torus: lines.plan.torus, ..plan };
        let starts: Vec<Point> = chosen.iter().map(|&line| lines.starts[line]).collect();
        let mut paths = Traced::new(session, plan, &starts, &mut Relay::default(), "sketches")?.paths;
        for (path, line) in paths.iter_mut().zip(chosen) {
            let kept = path.lengths.partition_point(|&length| length <= 1.001 * endings[line].length);
            path.points.truncate(kept);
            path.lengths.truncate(kept);
            (path.line, path.end) = (line, endings[line].end);
        }
        Ok(paths)
    }
}
