//! The fixed session daemons, known by exact name and exact cgroup together.

use super::parse::{lines, number};
use super::procfs::Folder;

/// Name, cgroup below `user@UID.service`, and role.
const SERVICES: [(&str, &str, &str); 6] = [
    ("systemd", "init.scope", "systemd --user"),
    ("(sd-pam)", "init.scope", "(sd-pam)"),
    ("ssh-agent", "app.slice/ssh-agent.service", "ssh-agent"),
    ("gpg-agent", "app.slice/gpg-agent.service", "gpg-agent"),
    ("gcr-ssh-agent", "app.slice/gcr-ssh-agent.service", "gcr-ssh-agent"),
    ("ssh-agent", "app.slice/gcr-ssh-agent.service", "gcr-ssh-agent"),
];
const SSH_SESSION: &str = "sshd-session";

pub fn has_daemon_name(name: &[u8]) -> bool {
    name == SSH_SESSION.as_bytes() || SERVICES.iter().any(|(known, ..)| name == known.as_bytes())
}

pub fn role(name: &[u8], cgroup: &[u8], uid: u32) -> Option<&'static str> {
    let unit = cgroup.strip_prefix(format!("/user.slice/user-{uid}.slice/").as_bytes())?;
    if name == SSH_SESSION.as_bytes() {
        let session = unit.strip_prefix(b"session-")?.strip_suffix(b".scope")?;
        return number::<u64>(session, 10).map(|_| SSH_SESSION);
    }
    let unit = unit.strip_prefix(format!("user@{uid}.service/").as_bytes())?;
    let service =
        SERVICES.iter().find(|service| name == service.0.as_bytes() && unit == service.1.as_bytes());
    service.map(|service| service.2)
}

/// The path in the hierarchy that systemd manages: its named one if there is one, else the unified one.
pub fn read_cgroup(task: &Folder) -> Option<Vec<u8>> {
    let text = task.read("cgroup").ok()?;
    let path_in = |hierarchy: &[u8]| {
        lines(&text).find_map(|line| {
            let mut fields = line.splitn(3, |&byte| byte == b':');
            (fields.nth(1)? == hierarchy).then(|| fields.next())?
        })
    };
    path_in(b"name=systemd").or_else(|| path_in(b"")).map(<[u8]>::to_vec)
}
