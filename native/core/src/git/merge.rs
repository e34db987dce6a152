use memchr::memchr;
use std::collections::HashMap;

/// Whether `ours` plainly has all that `theirs` changed in `base`. False settles nothing.
///
/// A diff can be cut in several ways, and git's merge depends on the cut. So the files are cut only at lines that each
/// has exactly once, and between two of those `theirs` must be the same as `base` or as `ours`.
pub fn holds_change(ours: &[u8], base: &[u8], theirs: &[u8]) -> bool {
    if [ours, base, theirs].iter().any(|content| memchr(0, content).is_some()) {
        return false;
    }
    let files = [ours, base, theirs]
        .map(|content| content.split_inclusive(|&byte| byte == b'\n').collect::<Vec<_>>());
    let mut counts: HashMap<&[u8], [u32; 3]> = HashMap::new();
    for (side, lines) in files.iter().enumerate() {
        for line in lines {
            counts.entry(line).or_default()[side] += 1;
        }
    }
    let is_anchor = |line: &&[u8]| counts[line] == [1; 3];
    let anchors = |side: usize| files[side].iter().copied().filter(is_anchor);
    let [ours, base, theirs] = files.each_ref().map(|lines| lines.split(is_anchor));
    anchors(0).eq(anchors(1))
        && anchors(2).eq(anchors(1))
        && ours.zip(base).zip(theirs).all(|((ours, base), theirs)| theirs == base || theirs == ours)
}
