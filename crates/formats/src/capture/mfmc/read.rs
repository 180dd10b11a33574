//! Reads one frame of one sequence.

use std::collections::{BTreeSet, HashMap, VecDeque};

use super::Placement;
use super::probe::{Probe, vectors};
use crate::capture::{
    ArrayElement, Capture, CaptureFile, Coupling, MOST_ELEMENTS, Selection, dot, index_of, known, minus,
};
use crate::hdf5::{Attributes, Node, Values};
use crate::input::Cause;

/// Links can form loops, so the search for sequences needs an end.
const MOST_GROUPS: usize = 20_000;

/// Nothing, if the file has no sequence.
pub fn read(root: &Node, selection: Selection) -> Result<Option<CaptureFile>, Cause> {
    let sequences = find_sequences(root)?;
    if sequences.is_empty() {
        return Ok(None);
    }
    let sequence = sequences
        .get(selection.sequence)
        .ok_or_else(|| format!("it has no sequence {}, only {}", selection.sequence + 1, sequences.len()))?;
    let mut warnings = Vec::new();
    let (frames, Values { shape, values }) = read_frame(sequence, selection.frame)?;
    if sequence.has_dataset("MFMC_DATA_IM")? {
        warnings.push("the capture is complex, and only its real part is read".to_owned());
    }
    let traces = shape[0];
    let attributes = sequence.attributes()?;
    let (addresses, probes): (Vec<u64>, Vec<Node>) = sequence.references("PROBE_LIST")?.into_iter().unzip();
    if !(1..=MOST_ELEMENTS).contains(&probes.len()) {
        return Err(format!("`PROBE_LIST` has {} probes", probes.len()).into());
    }
    let probes = read_probes(&probes)?;
    let (stops, stop_of_trace) = read_placements(sequence, [frames, traces], selection.frame, probes.len())?;
    let placed = || stops.iter().flat_map(|stop| probes.iter().zip(stop.iter().copied()));
    let elements: Vec<ArrayElement> =
        placed().flat_map(|(probe, at)| probe.placed_elements(at)).take(MOST_ELEMENTS + 1).collect();

    let is_dead: Vec<bool> = probes.iter().flat_map(|probe| probe.is_dead.iter().copied()).collect();
    let [senders, receivers] =
        ["TRANSMIT_LAW", "RECEIVE_LAW"].map(|name| read_laws(sequence, name, traces, &addresses, &probes));
    let (mut pairs, mut samples) = (Vec::new(), Vec::with_capacity(values.len()));
    for (trace, (sender, receiver)) in senders?.into_iter().zip(receivers?).enumerate() {
        if !is_dead[sender] && !is_dead[receiver] {
            pairs.push([sender, receiver].map(|element| stop_of_trace[trace] * is_dead.len() + element));
            samples.extend(&values[trace * shape[1]..][..shape[1]]);
        }
    }
    if pairs.len() < traces {
        warnings.push(format!("{} traces of dead elements are left out", traces - pairs.len()));
    }

    let ([vp, vs], [wedge_speed, _]) =
        (speeds(&attributes, "SPECIMEN_VELOCITY"), speeds(&attributes, "WEDGE_VELOCITY"));
    let wedges: Vec<Coupling> =
        placed().filter_map(|(probe, at)| probe.placed_wedge(at, wedge_speed?)).collect();
    if wedges.iter().any(|wedge| !is_same_plane(wedge, &wedges[0])) {
        return Err("its wedges do not stand on one flat surface".into());
    }
    if wedges.is_empty() && (wedge_speed.is_some() || probes.iter().any(Probe::has_wedge)) {
        warnings
            .push("the file gives only one of its wedge's speed and surface, so neither is used".to_owned());
    }
    let time =
        |name: &str| attributes.numbers(name).first().copied().ok_or(format!("its sequence has no `{name}`"));
    let capture = Capture {
        elements,
        pairs,
        start_time: time("START_TIME")?,
        interval: time("TIME_STEP")?,
        samples,
        time_zero: 0.0,
        centre_frequency: probes[0].centre_frequency,
        vp,
        vs,
        coupling: wedges.first().copied(),
    };
    Ok(Some(CaptureFile { capture, sequences: sequences.len(), frames, warnings }))
}

/// Groups are known by their `TYPE` and may lie anywhere. They come in the order of their names, 2 before 10.
fn find_sequences(root: &Node) -> Result<Vec<Node>, Cause> {
    let (mut sequences, mut waiting, mut seen) = (Vec::new(), VecDeque::from([root.clone()]), 0);
    while let Some(node) = waiting.pop_front() {
        let attributes = node.attributes()?;
        match (attributes.text("TYPE"), attributes.text("VERSION")) {
            (Some("MFMC"), Some(version)) if !version.starts_with('2') => {
                return Err(format!("it is MFMC of version {version:?}, and only version 2 is read").into());
            }
            (Some("SEQUENCE"), _) => sequences.push(node),
            (Some("PROBE" | "LAW"), _) => {}
            _ => {
                let mut names = node.groups()?;
                names.sort_by_cached_key(|name| (name.len(), name.clone()));
                seen += names.len();
                if seen > MOST_GROUPS {
                    return Err(format!("it has more than {MOST_GROUPS} groups").into());
                }
                waiting.extend(names.iter().map(|name| node.group(name)).collect::<Result<Vec<_>, _>>()?);
            }
        }
    }
    Ok(sequences)
}

fn read_probes(nodes: &[Node]) -> Result<Vec<Probe>, Cause> {
    let (mut probes, mut elements) = (Vec::new(), 0);
    for node in nodes {
        let probe = Probe::read(node)?;
        elements += probe.elements.len();
        if elements > MOST_ELEMENTS {
            return Err(format!("its probes are past the limit of {MOST_ELEMENTS} elements").into());
        }
        probes.push(probe);
    }
    Ok(probes)
}

/// The number of frames, and one of them as `[trace, sample]`.
fn read_frame(sequence: &Node, frame: usize) -> Result<(usize, Values<f32>), Cause> {
    match sequence.shape("MFMC_DATA")?[..] {
        [frames, _, _] if frame < frames => Ok((frames, sequence.slab("MFMC_DATA", frame)?)),
        [frames, _, _] => Err(format!("it has no frame {}, only {frames}", frame + 1).into()),
        [_, _] if frame == 0 => {
            let Values { shape, values } = sequence.numbers("MFMC_DATA")?;
            Ok((1, Values { shape, values: values.iter().map(|&value| value as f32).collect() }))
        }
        ref shape => {
            Err(format!("`MFMC_DATA` has the shape {shape:?}, not [frames, traces, samples]").into())
        }
    }
}

/// The stops that a frame uses, each with a placement for every probe; and which of them each trace uses.
fn read_placements(
    sequence: &Node,
    [frames, traces]: [usize; 2],
    frame: usize,
    probes: usize,
) -> Result<(Vec<Vec<Placement>>, Vec<usize>), Cause> {
    const INDEX: &str = "PROBE_PLACEMENT_INDEX";
    let Values { shape, values } = sequence.numbers(INDEX)?;
    if values.len() != frames.saturating_mul(traces) {
        return Err(format!(
            "`{INDEX}` has the shape {shape:?}, but `MFMC_DATA` has {frames} × {traces} traces"
        )
        .into());
    }
    let indices: Vec<usize> = values[frame * traces..][..traces]
        .iter()
        .map(|&number| index_of(number, INDEX))
        .collect::<Result<_, _>>()?;
    let [origins, xs, ys] =
        ["PROBE_POSITION", "PROBE_X_DIRECTION", "PROBE_Y_DIRECTION"].map(|name| vectors(sequence, name));
    let (origins, xs, ys) = (origins?, xs?, ys?);
    let held = origins.len().min(xs.len()).min(ys.len()) / probes;
    let used: Vec<usize> = indices.iter().copied().collect::<BTreeSet<_>>().into_iter().collect();
    if let Some(last) = used.last().filter(|&&last| last >= held) {
        return Err(format!(
            "`{INDEX}` names placement {}, but positions and directions are given for {held}",
            last + 1
        )
        .into());
    }
    let stop = |&stop: &usize| {
        (stop * probes..(stop + 1) * probes).map(|at| Placement::new(origins[at], xs[at], ys[at])).collect()
    };
    let stop_of_trace = indices.iter().map(|index| used.partition_point(|other| other < index)).collect();
    Ok((used.iter().map(stop).collect(), stop_of_trace))
}

/// The element of each trace's law, counted through all probes.
fn read_laws(
    sequence: &Node,
    name: &str,
    traces: usize,
    addresses: &[u64],
    probes: &[Probe],
) -> Result<Vec<usize>, Cause> {
    let laws = sequence.references(name)?;
    if laws.len() != traces {
        return Err(
            format!("`MFMC_DATA` has {traces} traces in a frame, but `{name}` lists {}", laws.len()).into()
        );
    }
    let element_of = |law: &Node| -> Result<usize, Cause> {
        let numbers = law.numbers("ELEMENT")?.values;
        let is_delayed =
            law.has_dataset("DELAY")? && law.numbers("DELAY")?.values.iter().any(|&delay| delay != 0.0);
        if numbers.len() != 1 || is_delayed {
            let count = numbers.len();
            return Err(format!(
                "`{name}` has a focal law of {count} elements, where a capture needs single ones without delays"
            )
            .into());
        }
        let address = law.references("PROBE")?.first().map(|(address, _)| *address);
        let probe = (addresses.iter().position(|&listed| Some(listed) == address))
            .ok_or_else(|| format!("`{name}` uses a probe that is not in `PROBE_LIST`"))?;
        let (element, elements) = (index_of(numbers[0], "ELEMENT")?, probes[probe].elements.len());
        if element >= elements {
            return Err(format!("`{name}` uses element {}, but its probe has {elements}", element + 1).into());
        }
        Ok(probes[..probe].iter().map(|probe| probe.elements.len()).sum::<usize>() + element)
    };
    let mut elements = HashMap::new();
    for (address, law) in &laws {
        if !elements.contains_key(address) {
            elements.insert(*address, element_of(law)?);
        }
    }
    Ok(laws.iter().map(|(address, _)| elements[address]).collect())
}

/// Longitudinal and shear. The format lists shear first, but not every writer does, and it is always the slower.
fn speeds(attributes: &Attributes, name: &str) -> [Option<f64>; 2] {
    let mut speeds: Vec<f64> = attributes.numbers(name).into_iter().filter_map(known).collect();
    speeds.sort_by(f64::total_cmp);
    [speeds.pop(), speeds.pop()]
}

/// To a tenth of a millimetre and of a degree.
fn is_same_plane(one: &Coupling, other: &Coupling) -> bool {
    dot(minus(one.point, other.point), one.normal).abs() < 1e-4 && dot(one.normal, other.normal) > 1.0 - 2e-6
}
