/// "1 node", "2 nodes".
pub fn counted(count: impl TryInto<u64>, noun: &str) -> String {
    let count = count.try_into().unwrap_or(0);
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
