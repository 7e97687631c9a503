//! Passwords behind short flags, which mean that only to certain programs.

use memchr::{memchr, memchr_iter};

use super::bytes::{LOOKAHEAD, contains_any_case, head, is_blank};
use super::judge::is_placeholder;
use super::{Finding, values};

struct Flag {
    program: &'static str,
    flag: &'static str,
    /// The argument is `user:password`.
    after_user: bool,
}

const FLAGS: [Flag; 7] = [
    Flag { program: "curl ", flag: "-u ", after_user: true },
    Flag { program: "curl ", flag: "--user ", after_user: true },
    // With a space after it, MySQL's flag asks for the password and names a database.
    Flag { program: "mysql", flag: "-p", after_user: false },
    Flag { program: "mariadb", flag: "-p", after_user: false },
    Flag { program: "sshpass ", flag: "-p ", after_user: false },
    Flag { program: "docker login ", flag: "-p ", after_user: false },
    Flag { program: "redis-cli ", flag: "-a ", after_user: false },
];

pub fn find(text: &[u8], found: &mut Vec<Finding>) {
    let mut done = 0;
    for at in memchr_iter(b'-', text) {
        if at <= done || !is_blank(text[at - 1]) {
            continue;
        }
        let flag = FLAGS.iter().find(|flag| {
            text[at..].starts_with(flag.flag.as_bytes()) && contains_any_case(command_before(text, at), flag.program)
        });
        let Some(flag) = flag else { continue };
        let mut range = values::read(text, at + flag.flag.len()).range(text);
        done = range.end;
        if flag.after_user {
            let Some(colon) = memchr(b':', head(&text[range.clone()])) else { continue };
            range.start += colon + 1;
        }
        if !is_placeholder(&text[range.clone()]) {
            found.push(Finding::secret(range, "password in a command"));
        }
    }
}

/// The command so far, followed back through continued lines.
fn command_before(text: &[u8], at: usize) -> &[u8] {
    let from = at.saturating_sub(2 * LOOKAHEAD);
    let ends_command = |&index: &usize| match text[index] {
        b'\n' => !text[..index].ends_with(b"\\"),
        b'&' => text[..index].ends_with(b"&"),
        byte => b"|;`".contains(&byte),
    };
    &text[(from..at).rev().find(ends_command).unwrap_or(from)..at]
}
