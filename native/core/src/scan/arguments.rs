//! Which words of a command line or an environment may name a path.

const PRODUCT_NAMES: [&[u8]; 5] =
    [b"coppice", b"coppice.js", b"check-path-use", b"check-path-use.js", b"check-path-use.cjs"];
/// Room for a wrapper or an interpreter in front: `timeout 9 coppice`, `node coppice.js`.
const PROGRAM_WORDS: usize = 3;

/// The whole argument, or the value of `--name=VALUE`.
pub fn path_in(argument: &[u8]) -> Option<&[u8]> {
    let path = match argument {
        [b'-', ..] => &argument[memchr::memchr(b'=', argument)? + 1..],
        _ => argument,
    };
    (!path.is_empty()).then_some(path)
}

/// Where the arguments of another copy of this product start, if the command line runs one.
pub fn product_arguments_start(arguments: &[&[u8]]) -> Option<usize> {
    let words = arguments.iter().enumerate().filter(|(_, word)| !word.starts_with(b"-"));
    words.take(PROGRAM_WORDS).find_map(|(index, word)| {
        let name = word.rsplit(|byte| b"/\\".contains(byte)).next()?;
        PRODUCT_NAMES.contains(&name).then_some(index + 1)
    })
}

/// A command line for people to read.
pub fn display(arguments: &[&[u8]]) -> Vec<u8> {
    const MAX_BYTES: usize = 512;
    let mut text = arguments.join(&b' ');
    text.truncate(MAX_BYTES);
    text.trim_ascii_end().to_vec()
}

/// The folder of an activated environment, if this `NAME=VALUE` gives one.
pub fn environment_in(variable: &[u8]) -> Option<&[u8]> {
    variable.strip_prefix(b"VIRTUAL_ENV=").or_else(|| variable.strip_prefix(b"CONDA_PREFIX="))
}
