//! Lines that run for a length, and the points along them.

use std::f64::consts::TAU;

use fieldsmith_study::Error;

use crate::case::Direction;
use crate::problem::Lines;
use crate::session::Session;
use crate::space::Point;
use crate::tracer::{End, Ending, Plan, Recording, Stepping};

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

impl Traced {
    pub fn new(session: &Session, plan: Plan, starts: &[Point]) -> Result<Self, Error> {
        let path = |(line, &start)| Path { line, points: vec![start], lengths: vec![0.0], end: End::Limit };
        let spacing = if let Recording::Every(spacing) = plan.recording { Some(spacing) } else { None };
        let mut paths: Vec<Path> =
            starts.iter().enumerate().filter(|_| spacing.is_some()).map(path).collect();
        let plan = Plan { wall: session.wall.as_ref(), ..plan };
        let endings = session.tracer().follow(&plan, starts, |record| {
            paths[record.line].points.push(record.point);
            paths[record.line].lengths.push(record.length);
        })?;
        for (path, ending) in paths.iter_mut().zip(&endings) {
            path.end = ending.end;
            if ending.length - path.lengths[path.lengths.len() - 1] > 1e-3 * spacing.unwrap_or(0.0) {
                path.points.push(ending.point);
                path.lengths.push(ending.length);
            }
        }
        Ok(Self { endings, paths })
    }

    /// Along B, and against it.
    pub fn both_ways(session: &Session, lines: &Lines) -> Result<[Vec<Ending>; 2], Error> {
        let follow = |direction| Self::new(session, Plan { direction, ..lines.plan }, &lines.starts);
        Ok([follow(Direction::AlongB)?.endings, follow(Direction::AgainstB)?.endings])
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
        let mut paths = Traced::new(session, plan, &starts)?.paths;
        for (path, line) in paths.iter_mut().zip(chosen) {
            let kept = path.lengths.partition_point(|&length| length <= 1.001 * endings[line].length);
            path.points.truncate(kept);
            path.lengths.truncate(kept);
            (path.line, path.end) = (line, endings[line].end);
        }
        Ok(paths)
    }
}
