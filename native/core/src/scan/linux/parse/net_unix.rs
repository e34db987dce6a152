use super::{leading_words, lines, number};

/// The inode and path of each socket that is bound to an absolute path.
pub fn parse(text: &[u8]) -> Vec<(u64, Vec<u8>)> {
    let mut sockets: Vec<(u64, Vec<u8>)> = Vec::new();
    for line in lines(text).skip(1) {
        if let Some((inode, path)) = parse_line(line) {
            sockets.push((inode, path.to_vec()));
        } else if let Some((_, path)) = sockets.last_mut() {
            // The kernel does not escape a newline in a path.
            path.push(b'\n');
            path.extend_from_slice(line);
        }
    }
    sockets.retain(|(_, path)| path.starts_with(b"/"));
    sockets
}

fn parse_line(line: &[u8]) -> Option<(u64, &[u8])> {
    let ([slot, _users, _protocol, _flags, _kind, _state, inode], path) = leading_words(line)?;
    number::<u64>(slot.strip_suffix(b":")?, 16)?;
    Some((number(inode, 10)?, path))
}
