//! The limits on the header of an `.npy` file, which every reader checks before it parses one.
//!
//! The parser allocates the length that a header claims, takes time exponential in the depth of
//! its brackets, and multiplies its sizes unchecked.

/// The most that can come before the values. NumPy's own header for a plain array takes 128.
pub const MOST_HEADER_BYTES: usize = 512;
/// One for the fields, and one for the shape.
const MOST_BRACKETS: usize = 2;
/// A product of numbers with this many digits in all fits in 64 bits, even in hexadecimal.
const MOST_DIGITS: usize = 16;

/// Refuses a header that is cut short, too long, too nested or too large in its sizes. `bytes` is
/// the file, or at least its first [`MOST_HEADER_BYTES`].
pub fn check_header(bytes: &[u8]) -> Result<(), &'static str> {
    const CUT: &str = "it is cut short";
    if !is_npy(bytes) {
        return Err("it does not start as an .npy file does");
    }
    let (start, length) = match bytes.get(6..12) {
        Some(&[1, _, low, high, ..]) => (10, usize::from(u16::from_le_bytes([low, high]))),
        Some(&[_, _, a, b, c, d]) => (12, u32::from_le_bytes([a, b, c, d]) as usize),
        _ => return Err(CUT),
    };
    if length > MOST_HEADER_BYTES - start && bytes.len() >= MOST_HEADER_BYTES {
        return Err("its header is too long for an array of plain numbers");
    }
    let header = bytes[start..].get(..length).ok_or(CUT)?;
    if header.iter().filter(|byte| b"([{".contains(byte)).count() > MOST_BRACKETS {
        return Err("it is not an array of plain numbers");
    }
    let shape = header.iter().skip_while(|byte| !b"([".contains(byte));
    let sizes = shape.take_while(|byte| !b")]".contains(byte));
    if sizes.filter(|byte| byte.is_ascii_hexdigit()).count() > MOST_DIGITS {
        return Err("its shape is too large");
    }
    Ok(())
}

/// Whether the bytes start as an `.npy` file does.
pub fn is_npy(bytes: &[u8]) -> bool {
    bytes.starts_with(b"\x93NUMPY")
}
