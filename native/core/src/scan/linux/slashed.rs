//! Absolute paths as bytes with `/` between components. A "rest" is empty or starts with `/`.

/// What is left of `path` after `base`, if it is `base` or lies below it by whole components.
pub fn below<'a>(path: &'a [u8], base: &[u8]) -> Option<&'a [u8]> {
    let rest = path.strip_prefix(base.strip_suffix(b"/").unwrap_or(base))?;
    match rest {
        b"/" => Some(b""),
        [] | [b'/', ..] => Some(rest),
        _ => None,
    }
}

pub fn join(base: &[u8], rest: &[u8]) -> Vec<u8> {
    match (base, rest) {
        (_, b"" | b"/") => base.to_vec(),
        (b"/", _) => rest.to_vec(),
        _ => [base, rest].concat(),
    }
}

/// Drops `.`, `..` and doubled slashes, without asking the filesystem.
pub fn normalise(path: &[u8]) -> Vec<u8> {
    let mut normal = Vec::with_capacity(path.len());
    for component in path.split(|&byte| byte == b'/') {
        match component {
            b"" | b"." => {}
            b".." => normal.truncate(memchr::memrchr(b'/', &normal).unwrap_or(0)),
            _ => {
                normal.push(b'/');
                normal.extend_from_slice(component);
            }
        }
    }
    if normal.is_empty() { b"/".to_vec() } else { normal }
}
