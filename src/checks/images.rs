//! Tells a picture from a file that is only named like one, or that carries something else beside it.

use std::io::Cursor;

use image::{ImageFormat, ImageReader, Limits};

use super::payload::holds_code;

const MAX_DECODED_BYTES: u64 = 128 << 20;

/// `Err` says why a person must look at it.
pub fn examine(bytes: &[u8]) -> Result<(), &'static str> {
    const UNDECODABLE: &str = "does not decode as an image";
    let format = image::guess_format(bytes).map_err(|_| UNDECODABLE)?;
    let mut limits = Limits::default();
    limits.max_alloc = Some(MAX_DECODED_BYTES);
    let mut reader = ImageReader::with_format(Cursor::new(bytes), format);
    reader.limits(limits);
    reader.decode().map_err(|_| UNDECODABLE)?;

    let rest = length(format, bytes).and_then(|length| bytes.get(length..)).ok_or(UNDECODABLE)?;
    if rest.iter().any(|byte| *byte != 0 && !byte.is_ascii_whitespace()) {
        return Err("holds other data after the image");
    }
    if holds_code(bytes) {
        return Err("holds code beside the image");
    }
    Ok(())
}

/// Where the format says that the file ends. Decoders stop there without a word about the rest.
fn length(format: ImageFormat, bytes: &[u8]) -> Option<usize> {
    let little_endian = |at: usize| Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?) as usize);
    match format {
        ImageFormat::Png => png_length(bytes),
        ImageFormat::Jpeg => jpeg_length(bytes),
        ImageFormat::Gif => gif_length(bytes),
        ImageFormat::WebP => Some(little_endian(4)? + 8),
        ImageFormat::Bmp => little_endian(2),
        ImageFormat::Ico => {
            let entries = (0..usize::from(*bytes.get(4)?)).map(|index| 6 + 16 * index);
            entries.map(|at| Some(little_endian(at + 8)? + little_endian(at + 12)?)).max()?
        }
        _ => None,
    }
}

fn png_length(bytes: &[u8]) -> Option<usize> {
    let mut at = 8;
    loop {
        let (size, rest) = bytes.get(at..)?.split_first_chunk()?;
        if rest.starts_with(b"IEND") {
            return Some(at + 12);
        }
        at += u32::from_be_bytes(*size) as usize + 12;
    }
}

fn jpeg_length(bytes: &[u8]) -> Option<usize> {
    let mut at = 2;
    loop {
        at += memchr::memchr(0xff, bytes.get(at..)?)?;
        at += match bytes.get(at + 1)? {
            0xd9 => return Some(at + 2),
            0xff => 1,
            // An escaped byte, or a marker that has no length.
            0x00 | 0x01 | 0xd0..=0xd8 => 2,
            _ => 2 + usize::from(u16::from_be_bytes(*bytes.get(at + 2..)?.first_chunk()?)),
        };
    }
}

fn gif_length(bytes: &[u8]) -> Option<usize> {
    let palette = |flags: &u8| if flags & 0x80 == 0 { 0 } else { 6_usize << (flags & 7) };
    let mut at = 13 + palette(bytes.get(10)?);
    loop {
        at += match bytes.get(at)? {
            b';' => return Some(at + 1),
            b'!' => 2,
            b',' => 11 + palette(bytes.get(at + 9)?),
            _ => return None,
        };
        while *bytes.get(at)? != 0 {
            at += usize::from(bytes[at]) + 1;
        }
        at += 1;
    }
}
