use std::collections::BTreeMap;

/// Values filed under paths. A look-up costs the same for one path as for thousands, and most end at the
/// first component.
#[derive(Debug)]
pub struct Prefixes<T> {
    here: Vec<T>,
    below: BTreeMap<Box<[u8]>, Self>,
}

impl<T> Default for Prefixes<T> {
    fn default() -> Self {
        Self { here: Vec::new(), below: BTreeMap::new() }
    }
}

impl<T> Prefixes<T> {
    pub fn insert(&mut self, path: &[u8], value: T) {
        let components = path.split(|&byte| byte == b'/').filter(|component| !component.is_empty());
        components
            .fold(self, |node, component| node.below.entry(component.into()).or_default())
            .here
            .push(value);
    }

    /// The values filed under `path` or a folder above it, each with the rest of `path`.
    pub fn matches<'p>(&self, path: &'p [u8]) -> Vec<(&T, &'p [u8])> {
        let mut found = Vec::new();
        let (mut node, mut rest) = (self, path);
        if !path.starts_with(b"/") {
            return found;
        }
        loop {
            found.extend(node.here.iter().map(|value| (value, rest)));
            let Some(tail) = rest.strip_prefix(b"/") else { return found };
            let (component, after) = tail.split_at(memchr::memchr(b'/', tail).unwrap_or(tail.len()));
            let Some(next) = node.below.get(component) else { return found };
            (node, rest) = (next, after);
        }
    }
}
