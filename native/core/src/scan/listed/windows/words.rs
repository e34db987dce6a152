/// Splits a command line as the C runtime does. Windows has a call for it, but only in the shell's library,
/// which is slow to load.
pub fn split(command_line: &str) -> Vec<Vec<u8>> {
    let mut words = Vec::new();
    let (mut word, mut is_quoted, mut backslashes) = (None::<Vec<u8>>, false, 0_usize);
    for byte in command_line.bytes() {
        match byte {
            b' ' | b'\t' if !is_quoted => words.extend(word.take()),
            b'"' => {
                // Before a quote, each pair of backslashes stands for one, and an odd one makes the quote literal.
                let word = word.get_or_insert_default();
                word.truncate(word.len() - backslashes.div_ceil(2));
                if backslashes % 2 == 1 { word.push(b'"') } else { is_quoted = !is_quoted }
            }
            _ => word.get_or_insert_default().push(byte),
        }
        backslashes = if byte == b'\\' { backslashes + 1 } else { 0 };
    }
    words.extend(word);
    words
}
