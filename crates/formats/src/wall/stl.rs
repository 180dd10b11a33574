//! STL, in text and in binary. Normals are ignored, and equal corners become one vertex.

use std::collections::HashMap;

use super::{MOST_TRIANGLES, Wall};
use crate::space::Point;
use crate::text::number::LARGEST;
use crate::text::{Text, lines, rows};

const HEADER_BYTES: usize = 84;
const TRIANGLE_BYTES: usize = 50;

/// A binary file may start with `solid` too, but the last byte of any count within the limit is zero.
pub(super) fn is_binary(bytes: &[u8]) -> bool {
    encoding_rs::Encoding::for_bom(bytes).is_none() && bytes.iter().take(1024).any(|&byte| byte == 0)
}

pub(super) fn is_text(text: &Text<'_>) -> bool {
    rows(text).take(10).any(|row| row.starts_with("facet"))
        || rows(text).next().is_some_and(|row| row.starts_with("solid"))
}

pub(super) fn parse_binary(bytes: &[u8]) -> Result<Wall, String> {
    let Some((&[.., a, b, c, d], body)) = bytes.split_first_chunk::<HEADER_BYTES>() else {
        return Err("it is neither text nor long enough for binary STL".to_owned());
    };
    let count = u32::from_le_bytes([a, b, c, d]);
    let needed = HEADER_BYTES as u64 + TRIANGLE_BYTES as u64 * u64::from(count);
    if needed != bytes.len() as u64 {
        let length = bytes.len();
        return Err(format!("as binary STL, its {count} triangles need {needed} bytes, but it has {length}"));
    }
    ensure_within_limit(count as usize)?;
    let mut builder = Builder::default();
    for (index, record) in body.as_chunks::<TRIANGLE_BYTES>().0.iter().enumerate() {
        let number = |place: usize| f64::from(f32::from_le_bytes(record.as_chunks().0[place]));
        let corners = [3, 6, 9].map(|first| [first, first + 1, first + 2].map(number));
        if !corners.as_flattened().iter().all(|number| number.abs() <= LARGEST) {
            return Err(format!("triangle {} has a corner that is not within ±{LARGEST:e}", index + 1));
        }
        builder.push(corners);
    }
    builder.finish()
}

pub(super) fn parse_text(text: &Text<'_>) -> Result<Wall, String> {
    const FACET: [&str; 7] = ["facet", "outer", "vertex", "vertex", "vertex", "endloop", "endfacet"];
    let (mut builder, mut corners) = (Builder::default(), [[0.0; 3]; 3]);
    let (mut step, mut is_ended) = (0, false);
    for row in rows(text).skip_while(|row| !row.starts_with("solid") && !row.starts_with("facet")) {
        is_ended = step == 0 && row.starts_with("endsolid");
        if is_ended || step == 0 && row.starts_with("solid") {
            continue;
        }
        if !row.starts_with(FACET[step]) {
            return Err(row.field_fault(0, format!("is not the `{}` that STL has here", FACET[step])));
        }
        if FACET[step] == "vertex" {
            row.ensure_fields(4, "for `vertex`, x, y and z")?;
            corners[step - 2] = row.numbers(1)?;
        }
        step = (step + 1) % FACET.len();
        if step == 0 {
            builder.push(corners);
            ensure_within_limit(builder.wall.triangles.len()).map_err(|cause| row.fault(cause))?;
        }
    }
    if !is_ended {
        return Err(format!(
            "line {}: the file ends without `endsolid`; is it cut short?",
            lines(text).count()
        ));
    }
    builder.finish()
}

fn ensure_within_limit(triangles: usize) -> Result<(), String> {
    if triangles > MOST_TRIANGLES {
        return Err(format!("it is past the limit of {MOST_TRIANGLES} triangles"));
    }
    Ok(())
}

#[derive(Default)]
struct Builder {
    wall: Wall,
    places: HashMap<[u64; 3], u32>,
}

impl Builder {
    fn push(&mut self, corners: [Point; 3]) {
        let triangle = corners.map(|corner| {
            // Adding zero turns −0 into 0.
            *self.places.entry(corner.map(|number| (number + 0.0).to_bits())).or_insert_with(|| {
                self.wall.vertices.push(corner);
                self.wall.vertices.len() as u32 - 1
            })
        });
        self.wall.triangles.push(triangle);
    }

    fn finish(self) -> Result<Wall, String> {
        if self.wall.triangles.is_empty() { Err("it holds no triangles".to_owned()) } else { Ok(self.wall) }
    }
}
