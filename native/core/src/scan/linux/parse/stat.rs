use super::{number, words};

const PF_EXITING: u64 = 0x4;
const PF_KTHREAD: u64 = 0x0020_0000;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Stat {
    pub id: u32,
    pub name: Vec<u8>,
    pub state: u8,
    pub parent: u32,
    pub flags: u64,
    pub threads: u32,
    pub start_ticks: u64,
}

impl Stat {
    pub fn parse(text: &[u8]) -> Option<Self> {
        // The name may hold anything, brackets included, but no later field does.
        let (open, close) = (memchr::memchr(b'(', text)?, memchr::memrchr(b')', text)?);
        let name = text.get(open + 1..close)?.to_vec();
        let mut fields = words(&text[close + 1..]);
        let &[state] = fields.next()? else { return None };
        Some(Self {
            id: number(text[..open].trim_ascii_end(), 10)?,
            name,
            state,
            parent: number(fields.next()?, 10)?,
            flags: number(fields.nth(4)?, 10)?,
            threads: number(fields.nth(10)?, 10)?,
            start_ticks: number(fields.nth(1)?, 10)?,
        })
    }

    pub fn is_dead(&self) -> bool {
        matches!(self.state, b'Z' | b'X' | b'x')
    }

    pub fn is_exiting(&self) -> bool {
        self.flags & PF_EXITING != 0
    }

    pub fn is_kernel_thread(&self) -> bool {
        self.flags & PF_KTHREAD != 0
    }
}
