//! Looks at 32 bytes at once, for the few loops that most bytes of a log pass through.

use wide::u8x16;

pub const WIDTH: usize = 32;

#[derive(Clone, Copy)]
pub struct Bytes32([u8x16; 2]);

impl Bytes32 {
    /// Past the end of `bytes` come zeros.
    #[inline(always)]
    pub fn at(bytes: &[u8], start: usize) -> Self {
        let rest = if start <= bytes.len() { &bytes[start..] } else { &[] };
        match rest.split_first_chunk() {
            Some((low, rest)) if let Some(high) = rest.first_chunk() => {
                Self([u8x16::from_array(*low), u8x16::from_array(*high)])
            }
            _ => Self::padded(rest),
        }
    }

    #[cold]
    fn padded(tail: &[u8]) -> Self {
        let mut padded = [[0; 16]; 2];
        padded.as_flattened_mut()[..tail.len()].copy_from_slice(tail);
        Self(padded.map(u8x16::from_array))
    }

    /// A bit for each byte, the first lowest.
    #[inline(always)]
    pub fn equal(self, byte: u8) -> u64 {
        Self::bits(self.0[0].simd_eq(u8x16::splat(byte)), self.0[1].simd_eq(u8x16::splat(byte)))
    }

    /// Equal but for the bit that tells a letter from its capital.
    #[inline(always)]
    pub fn alike(self, byte: u8) -> u64 {
        Self([self.0[0] | u8x16::splat(0x20), self.0[1] | u8x16::splat(0x20)]).equal(byte | 0x20)
    }

    #[inline(always)]
    pub fn at_most(self, byte: u8) -> u64 {
        let [low, high] = self.0;
        Self::bits(low.min(u8x16::splat(byte)).simd_eq(low), high.min(u8x16::splat(byte)).simd_eq(high))
    }

    /// Control characters, and the bytes of wide characters.
    #[inline(always)]
    fn unprintable(self) -> u64 {
        let [low, high] = self.0.map(|half| half.min(u8x16::splat(0x1f)).simd_eq(half) | half);
        Self::bits(low, high)
    }

    /// `before` starts one byte earlier. Says whether these bytes lie inside a JSON string, and escape nothing but
    /// quotes and line feeds. It takes no bits, which is what costs most in WebAssembly.
    #[inline(always)]
    pub fn are_plainly_quoted(self, before: Self) -> bool {
        let odd = |own: u8x16, before: u8x16| {
            let (is_escaped, is_n) = (before.simd_eq(u8x16::splat(b'\\')), own.simd_eq(u8x16::splat(b'n')));
            (own.simd_eq(u8x16::splat(b'"')) ^ (is_escaped & !is_n)) | own.min(u8x16::splat(0x1f)).simd_eq(own)
        };
        (odd(self.0[0], before.0[0]) | odd(self.0[1], before.0[1])).none()
    }

    #[inline(always)]
    fn bits(low: u8x16, high: u8x16) -> u64 {
        u64::from(low.to_bitmask() | high.to_bitmask() << 16)
    }
}

/// Finds a short phrase in a short text. The standard library and `memchr` take longer to set up than this takes.
pub fn find(text: &[u8], phrase: &[u8]) -> Option<usize> {
    let (Some(&first), Some(&last)) = (phrase.first(), phrase.last()) else { return Some(0) };
    let (mut at, latest) = (0, text.len().checked_sub(phrase.len())?);
    while at <= latest {
        let mut starts = Bytes32::at(text, at).equal(first);
        if starts != 0 {
            starts &= Bytes32::at(text, at + phrase.len() - 1).equal(last);
        }
        while starts != 0 {
            let start = at + starts.trailing_zeros() as usize;
            if start <= latest && text[start..].starts_with(phrase) {
                return Some(start);
            }
            starts &= starts - 1;
        }
        at += WIDTH;
    }
    None
}

/// The first line of `bytes`, if it is whole and all printable ASCII, as most are. Such a line needs no cleaning,
/// unless it is JSON. A final CR stays.
#[inline]
pub fn printable_line(bytes: &[u8]) -> Option<&str> {
    let first_other = |at: usize| {
        let others = Bytes32::at(bytes, at).unprintable();
        (others != 0).then(|| at + others.trailing_zeros() as usize)
    };
    let end = (0..bytes.len()).step_by(WIDTH).find_map(first_other)?;
    let end = end + usize::from(bytes.get(end) == Some(&b'\r'));
    (bytes.get(end) == Some(&b'\n') && bytes[0] != b'{').then(|| simdutf8::basic::from_utf8(&bytes[..end]).ok())?
}

/// From the line feed at `start`, passes over lines that begin with a tab. Returns the line feed that ends the last of
/// them and how many they are, or `None` if `bytes` ends first.
pub fn pass_tabbed_lines(bytes: &[u8], start: usize) -> Option<(usize, u32)> {
    let mut lines = 0;
    for at in (start..bytes.len()).step_by(WIDTH) {
        let feeds = Bytes32::at(bytes, at).equal(b'\n');
        let ends = feeds & !Bytes32::at(bytes, at + 1).equal(b'\t');
        if ends != 0 {
            let end = ends.trailing_zeros();
            return Some((at + end as usize, lines + (feeds & ((1 << end) - 1)).count_ones()));
        }
        lines += feeds.count_ones();
    }
    None
}
