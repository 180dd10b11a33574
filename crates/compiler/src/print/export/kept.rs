//! The arrays in which a long routine keeps values for later. An entry is used again once its value is not needed.

use std::collections::{BTreeMap, HashMap};

use fieldsmith_kernel::NodeId;
use fieldsmith_kernel::formula::sheet::{Domain, Sheet};

use super::Printer;
use crate::print::writer::{Writer, emit};

/// A part of a routine, or one step.
#[derive(Default)]
pub(super) struct Stretch {
    pub makes: Vec<NodeId>,
    pub uses: Vec<NodeId>,
}

#[derive(Default)]
pub(super) struct Kept {
    pub places: HashMap<NodeId, usize>,
    /// The length of each domain's array.
    lengths: BTreeMap<Domain, usize>,
}

pub(super) fn array(domain: Domain) -> &'static str {
    match domain {
        Domain::Truth => "truths",
        Domain::Real => "reals",
        Domain::Complex => "complexes",
    }
}

impl Kept {
    /// Gives a place to each input and value that a later stretch uses, or that is used at the end.
    pub fn allot(sheet: &Sheet, stretches: impl Iterator<Item = Stretch>, at_end: Vec<NodeId>) -> Self {
        let start =
            Stretch { makes: sheet.inputs.iter().map(|port| port.node).collect(), ..Stretch::default() };
        let end = Stretch { uses: at_end, ..Stretch::default() };
        let stretches: Vec<_> = [start].into_iter().chain(stretches).chain([end]).collect();
        let mut last_uses = vec![0; sheet.graph().nodes().len()];
        for (time, stretch) in stretches.iter().enumerate() {
            stretch.uses.iter().for_each(|node| last_uses[node.index()] = time);
        }
        let (mut kept, mut free) = (Self::default(), BTreeMap::<Domain, Vec<usize>>::new());
        let mut ending = vec![Vec::new(); stretches.len()];
        for (time, stretch) in stretches.iter().enumerate() {
            for &node in stretch.makes.iter().filter(|node| last_uses[node.index()] > time) {
                let domain = sheet.domain(node);
                let grow = || *kept.lengths.entry(domain).and_modify(|length| *length += 1).or_insert(1) - 1;
                let place = free.entry(domain).or_default().pop().unwrap_or_else(grow);
                kept.places.insert(node, place);
                ending[last_uses[node.index()]].push((domain, place));
            }
            ending[time].iter().for_each(|&(domain, place)| free.entry(domain).or_default().push(place));
        }
        kept
    }

    /// The entry of a value, if it has one.
    pub fn entry(&self, sheet: &Sheet, node: NodeId) -> Option<String> {
        Some(format!("{}[{}]", array(sheet.domain(node)), self.places.get(&node)?))
    }

    pub fn bytes(&self, sheet: &Sheet) -> usize {
        let reals = |(&domain, &length)| if domain == Domain::Complex { 2 * length } else { length };
        self.lengths.iter().map(reals).sum::<usize>() * sheet.precision.real().bytes()
    }
}

impl Printer<'_> {
    pub(super) fn declare_arrays(&self, out: &mut Writer, kept: &Kept) {
        for (&domain, length) in &kept.lengths {
            emit!(out, "{} {}[{length}];", self.type_name(domain), array(domain));
        }
    }
}
