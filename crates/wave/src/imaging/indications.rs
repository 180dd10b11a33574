//! The bright spots of an image, sized by the 6 dB drop.

use super::region::Region;

const MOST_INDICATIONS: usize = 5;
/// 20 dB below the peak.
const WEAKEST: f32 = 0.1;

/// A maximum that the image falls to half of on every side, before it rises any higher.
#[derive(Clone, Copy, Debug)]
pub struct Indication {
    /// `[x, z]`, between pixels.
    pub position: [f64; 2],
    /// That of its brightest pixel.
    pub amplitude: f64,
    /// How far the part above half of that extends, along x and z.
    pub size: [f64; 2],
    /// Whether it may go on rising outside the image.
    pub is_on_edge: bool,
}

/// The brightest first. An image of zeros has none.
pub fn find(image: &[f32], region: &Region) -> Vec<Indication> {
    let floor = WEAKEST * image.iter().copied().fold(0.0, f32::max);
    let is_top = |&pixel: &usize| {
        image[pixel] > floor && neighbours(pixel, region).all(|next| image[next] <= image[pixel])
    };
    let mut tops: Vec<usize> = (0..image.len()).filter(is_top).collect();
    tops.sort_by(|&a, &b| image[b].total_cmp(&image[a]));
    // Each top claims what it floods. One that meets a claim is the shoulder of a brighter one.
    let mut owners = vec![usize::MAX; image.len()];
    let mut flood = |top: usize| {
        let place = |pixel: usize| [pixel % region.counts[0], pixel / region.counts[0]];
        let (mut waiting, mut bounds, mut is_apart) = (vec![top], [place(top); 2], true);
        while let Some(pixel) = waiting.pop() {
            if owners[pixel] != usize::MAX {
                is_apart &= owners[pixel] == top;
                continue;
            }
            owners[pixel] = top;
            bounds = [0, 1].map(|end| {
                [0, 1].map(|axis| [usize::min, usize::max][end](bounds[end][axis], place(pixel)[axis]))
            });
            waiting.extend(neighbours(pixel, region).filter(|&next| image[next] >= 0.5 * image[top]));
        }
        let offsets = vertex(image, region, top).unwrap_or_default();
        is_apart.then(|| Indication {
            position: region.position([0, 1].map(|axis| place(top)[axis] as f64 + offsets[axis])),
            amplitude: image[top].into(),
            size: [0, 1].map(|axis| (bounds[1][axis] - bounds[0][axis] + 1) as f64 * region.spacing),
            is_on_edge: neighbours(top, region).count() < 4,
        })
    };
    tops.into_iter().filter_map(&mut flood).take(MOST_INDICATIONS).collect()
}

/// The pixels before and after one, along x (0) or z (1).
fn beside(pixel: usize, region: &Region, axis: usize) -> [Option<usize>; 2] {
    let stride = [1, region.counts[0]][axis];
    let index = pixel / stride % region.counts[axis];
    [(index > 0).then(|| pixel - stride), (index + 1 < region.counts[axis]).then_some(pixel + stride)]
}

fn neighbours(pixel: usize, region: &Region) -> impl Iterator<Item = usize> + use<> {
    [0, 1].map(|axis| beside(pixel, region, axis)).into_iter().flatten().flatten()
}

/// How many pixels from a top, along x and z, the paraboloid through its surroundings peaks. Its cross term
/// matters, because an oblique beam draws a point out into a slanting ridge.
fn vertex(image: &[f32], region: &Region, top: usize) -> Option<[f64; 2]> {
    let columns = region.counts[0];
    let corner = top.checked_sub(columns + 1).filter(|_| neighbours(top, region).count() == 4)?;
    let [above, level, below] =
        [0, 1, 2].map(|row| [0, 1, 2].map(|column| f64::from(image[corner + row * columns + column])));
    let slope = [0.5 * (level[2] - level[0]), 0.5 * (below[1] - above[1])];
    let (xx, zz) = (2.0 * level[1] - level[0] - level[2], 2.0 * level[1] - above[1] - below[1]);
    let xz = 0.25 * (above[2] + below[0] - above[0] - below[2]);
    let determinant = xx * zz - xz * xz;
    let offsets =
        [zz * slope[0] - xz * slope[1], xx * slope[1] - xz * slope[0]].map(|offset| offset / determinant);
    // Beyond a wall the image is zero, and along a flat ridge the fit runs away.
    let is_sound = determinant > 0.0 && ![above, level, below].as_flattened().contains(&0.0);
    (is_sound && offsets[0].hypot(offsets[1]) < 2.0).then_some(offsets)
}
