use super::maps::Mapping;
use super::stat::Stat;
use super::status::Status;
use super::{lines, mountinfo, net_unix};
use crate::scan::platform::mount_table::MountTable;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const SAMPLES: [&str; 5] = [
    "7 (sh) S 1 7 7 0 -1 4194560 1 0 0 0 0 0 0 0 20 0 3 0 4242 1 1",
    "Name:\tsh\nState:\tS (sleeping)\nTgid:\t7\nPid:\t7\nUid:\t1\t2\t3\t4\n",
    "7f00-7f01 r--p 00000000 fe:01 99   /a\\012b (deleted)",
    "1 1 0:1 / / rw - ext4 /dev/a rw\n2 1 0:2 / /m\\040 rw shared:1 - overlay none ro,lowerdir=/a\\134:b:/c\n",
    "Num RefCount Protocol Flags Type St Inode Path\n0000: 00000002 00000000 00010000 0001 01    77 /run/a b\n",
];

fn parse_with_each(text: &[u8]) {
    let _ = (Stat::parse(text), Status::parse(text), net_unix::parse(text));
    lines(text).filter_map(Mapping::parse).for_each(|mapping| drop(mapping.path_with_newlines()));
    let table = MountTable(mountinfo::parse(text).unwrap_or_default());
    for mount in &table.0 {
        let _ = (mount.layers(), table.holding(&mount.point), table.descends(mount.id, 0, b"/"));
    }
}

fn any_path() -> impl Strategy<Value = Vec<u8>> {
    let awkward = prop::sample::select(&b" \n\t\\,:()012"[..]);
    vec(prop_oneof![1..=u8::MAX, awkward], 0..24).prop_map(|name| [b"/", &name[..]].concat())
}

fn escape(path: &[u8], special: &[u8]) -> Vec<u8> {
    let one =
        |&byte: &u8| if special.contains(&byte) { format!("\\{byte:03o}").into_bytes() } else { vec![byte] };
    path.iter().flat_map(one).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn arbitrary_bytes_never_panic(text in vec(any::<u8>(), 0..200)) {
        parse_with_each(&text);
    }

    #[test]
    fn damaged_samples_never_panic(
        sample in prop::sample::select(&SAMPLES[..]),
        edits in vec((any::<prop::sample::Index>(), 0..4_usize, any_path()), 1..4),
    ) {
        let mut text = sample.as_bytes().to_vec();
        for (at, removed, added) in edits {
            let start = at.index(text.len());
            text.splice(start..(start + removed).min(text.len()), added.into_iter().skip(1).take(3));
            parse_with_each(&text);
            parse_with_each(&text[..start]);
        }
    }

    #[test]
    fn stat_keeps_any_name(name in any_path(), start_ticks: u64) {
        let rest = format!(") Z 1 7 7 0 -1 4 1 0 0 0 0 0 0 0 20 0 3 0 {start_ticks} 1 1\n");
        let parsed = Stat::parse(&[b"7 (", &name[..], rest.as_bytes()].concat());
        prop_assert_eq!(parsed, Some(Stat { id: 7, name, state: b'Z', parent: 1, flags: 4, threads: 3, start_ticks }));
    }

    #[test]
    fn status_keeps_any_ids(id: u32, group: u32, uids: [u32; 4]) {
        let [real, effective, saved, files] = uids;
        let text = format!("Name:\tUid: 1\nState:\tR\nTgid:\t{group}\nPid:\t{id}\nPPid:\t1\nUid:\t{real}\t{effective}\t{saved}\t{files}\n");
        prop_assert_eq!(Status::parse(text.as_bytes()), Some(Status { id, group, uids }));
    }

    #[test]
    fn maps_keeps_any_path(path in any_path(), inode: u64) {
        prop_assume!(!(path.contains(&b'\n') && path.windows(4).any(|bytes| bytes == br"\012")));
        let line = [format!("1000-2000 r-xp 00000000 103:0a {inode}     ").into_bytes(), escape(&path, b"\n")].concat();
        let mapping = Mapping::parse(&line).expect("a whole line");
        prop_assert_eq!((mapping.device, mapping.inode), ((0x103, 10), inode));
        prop_assert!(mapping.path == path || mapping.path_with_newlines() == Some(path));
    }

    #[test]
    fn mountinfo_keeps_any_paths(root in any_path(), point in any_path(), layer in any_path()) {
        let [escaped_root, escaped_point, escaped_layer] = [&root, &point, &layer].map(|path| escape(path, b" \t\n\\,"));
        let line = [b"2 1 0:9 ", &escaped_root[..], b" ", &escaped_point, b" rw master:1 - overlay  ro,lowerdir+=", &escaped_layer, b"\n"];
        let mounts = mountinfo::parse(&line.concat()).expect("a whole line");
        prop_assert_eq!((&mounts[0].root, &mounts[0].point, mounts[0].layers()), (&root, &point, vec![layer]));
    }

    #[test]
    fn net_unix_keeps_any_path(path in any_path(), inode: u64) {
        let entry = |inode, path: &[u8]| [format!("00ff: 00000002 00000000 00010000 0001 01 {inode:5}").as_bytes(), path, b"\n"].concat();
        let text = [b"Num\n".to_vec(), entry(1, b""), entry(inode, &[b" ", &path[..]].concat()), entry(2, b" @abstract")];
        prop_assert_eq!(net_unix::parse(&text.concat()), [(inode, path)]);
    }
}
