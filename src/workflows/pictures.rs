//! Compares two pictures, and draws where they differ.

use image::{ImageFormat, Rgba, RgbaImage, imageops};

use crate::error::{Context, Result};

/// Smoothing and colour conversion move a channel by about this much.
const TOLERANCE: u8 = 4;
const GAP: u32 = 16;

pub struct Difference {
    /// Of the pixels that either picture has.
    pub share: f64,
    /// A PNG of the base, the head, and the head faded with its differences in magenta.
    pub picture: Vec<u8>,
}

pub fn compare(base: &[u8], head: &[u8]) -> Result<Option<Difference>> {
    const NEXT_STEP: &str = "Compare the two by eye.";
    let decode =
        |png| image::load_from_memory_with_format(png, ImageFormat::Png).context("cannot read the image", NEXT_STEP);
    let base = decode(base)?.into_rgba8();
    let head = decode(head)?.into_rgba8();
    let width = base.width().max(head.width());
    let height = base.height().max(head.height());
    // A very wide picture beside a very tall one would need far more memory than both.
    let fits = u64::from(width) * u64::from(height) <= 50_000_000;
    fits.then_some(()).ok_or("it has over 50 million pixels").context("cannot compare the image", NEXT_STEP)?;
    let mut changed = 0_u32;
    let marks = RgbaImage::from_fn(width, height, |x, y| {
        match base.get_pixel_checked(x, y).zip(head.get_pixel_checked(x, y)) {
            Some((was, is)) if was.0.iter().zip(is.0).all(|(was, is)| was.abs_diff(is) <= TOLERANCE) => {
                Rgba(is.0.map(|level| 192 + level / 4))
            }
            _ => {
                changed += 1;
                Rgba([255, 0, 255, 255])
            }
        }
    });
    if changed == 0 {
        return Ok(None);
    }
    let mut sheet = RgbaImage::new(3 * width + 2 * GAP, height);
    let mut picture = std::io::Cursor::new(Vec::new());
    for (column, part) in (0..).zip([&base, &head, &marks]) {
        imageops::replace(&mut sheet, part, column * i64::from(width + GAP), 0);
    }
    sheet.write_to(&mut picture, ImageFormat::Png).context("cannot draw the difference", NEXT_STEP)?;
    Ok(Some(Difference { share: f64::from(changed) / f64::from(width * height), picture: picture.into_inner() }))
}
