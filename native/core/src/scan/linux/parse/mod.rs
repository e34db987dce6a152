//! The text formats of `/proc`. Each parser takes any bytes, and gives `None` for what it does not understand.

pub mod maps;
pub mod mountinfo;
pub mod net_unix;
pub mod stat;
pub mod status;
#[cfg(test)]
mod tests;

/// Major and minor number of a superblock. On btrfs and overlayfs, `stat` gives other numbers.
pub type Device = (u32, u32);

/// Digits only: no sign, no space.
pub fn number<T: TryFrom<u64>>(text: &[u8], radix: u32) -> Option<T> {
    if text.is_empty() {
        return None;
    }
    let value = text.iter().try_fold(0_u64, |value, &byte| {
        value.checked_mul(radix.into())?.checked_add(char::from(byte).to_digit(radix)?.into())
    });
    value?.try_into().ok()
}

pub fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty())
}

pub fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut start = 0;
    let unterminated = (!text.is_empty() && !text.ends_with(b"\n")).then_some(text.len());
    memchr::memchr_iter(b'\n', text).chain(unterminated).map(move |end| {
        let line = &text[start..end];
        start = end + 1;
        line
    })
}

pub fn split_once(text: &[u8], separator: u8) -> Option<(&[u8], &[u8])> {
    let at = memchr::memchr(separator, text)?;
    Some((&text[..at], &text[at + 1..]))
}

fn device(text: &[u8], radix: u32) -> Option<Device> {
    let (major, minor) = split_once(text, b':')?;
    Some((number(major, radix)?, number(minor, radix)?))
}

/// The first `N` words, and all that follows the one space after them.
fn leading_words<const N: usize>(mut line: &[u8]) -> Option<([&[u8]; N], &[u8])> {
    let mut found = [&line[..0]; N];
    for word in &mut found {
        line = line.trim_ascii_start();
        (*word, line) = split_once(line, b' ').unwrap_or((line, b""));
        if word.is_empty() {
            return None;
        }
    }
    Some((found, line))
}
