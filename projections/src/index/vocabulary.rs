//! The words that say little about a subject, whatever the graph holds.
//!
//! Rarity in the graph cannot tell these apart: "tomorrow" is rarer among design decisions than
//! "cache", and in a graph of five nodes every word is rare.

use std::collections::HashSet;
use std::sync::LazyLock;

use rust_stemmers::{Algorithm, Stemmer};

/// English grammar words, and what is left of a contraction once its apostrophe has split it.
const STOP_WORDS: &str = "
    a about above after again against all also am an and any are aren as at be because been
    before being below between both but by can cannot could couldn d did didn do does doesn
    doing don down during each eg either else etc even ever every few for from further had hadn has
    hasn have haven having he her here hers him his how however i ie if in into is isn it its
    itself just let ll m may me might more most much must my myself neither no nor not now of
    off on once only onto or other others our ours out over own per rather re s same shall she
    should shouldn since so some such t than that the their theirs them then there these they
    this those though through thus to too under until up upon us ve very via was wasn we were
    weren what when whenever where whether which while who whom whose why will with within
    without won would wouldn yet you your yours yourself
";

/// The words of conversation and of any day's coding, in alphabetical order.
const EVERYDAY_WORDS: &str = "
    able actually add afternoon afterwards ago agree ahead almost alone along already alright
    alternative always amazing another answer anybody anymore anyone anything anyway apologies
    apparently appreciate approach around ask attempt away awesome back bad basically begin
    believe best better big bit bother branch brief brilliant bring broken busy bye came care
    careful carry certainly chance change chat check cheers choice choose clean clear code
    colleague come comment commit complete concern confused continue cool correct couple course
    create current day decide definitely describe detail diff different discuss done doubt
    earlier early easy end enough entire evening everyone everything exact exactly example
    excellent explain fail fair fantastic far fault feel figure file find fine finish first fix
    follow forget forgot found friend gave general get give glad go goes going gone gonna good
    got great guess haha half hand hang happen happy hard hear hello help hey hi hmm hold home
    honestly hope hour huh idea ignore implement important instead interesting issue keep kind
    kindly knew know last late later learn least leave left less like likely list little lol
    long look lost lot love luck lunch made make many matter maybe mean meant meanwhile meet
    mention message mind minute mistake moment morning move need never nevermind new next nice
    night nope normal note nothing notice obviously oh ok okay old one oops open opinion option
    outside part people perfect perhaps pick place plan please pls point possible prefer pretty
    previous probably problem proceed project pull push put question quick quiet quite read
    ready real really reason reasonable recommend redo remaining remember reply request rest
    revert review right run said saw say second see seem seen sense ship short show side simple
    situation slightly small somebody somehow someone something sometimes somewhere soon sorry
    sort sound special spent start stay step still stop straight stuck stuff suggest summarise
    summarize summary suppose sure take talk tell test thank thing think third thought three thx
    time tired today together told tomorrow tonight took trouble true try turn twice two unclear
    understand undo unfortunately update use useful usually wait walk wanna want way week
    weekend welcome well went whatever whichever whole wish wonder word work worry worse wow
    write wrong yeah year yep yes yesterday yup
";

/// Chinese pronouns and particles that are seldom part of a longer word.
const CHINESE_GRAMMAR: &str = "的了是我你他她它们們吗嗎呢吧啊这這那很谢謝什怎么麼";

pub(super) fn stem(word: &str) -> String {
    Stemmer::create(Algorithm::English).stem(word).into_owned()
}

/// Whether a lower-case word is left out of the index altogether.
pub(super) fn is_stop_word(word: &str) -> bool {
    static WORDS: LazyLock<HashSet<&str>> = LazyLock::new(|| STOP_WORDS.split_ascii_whitespace().collect());
    WORDS.contains(word)
}

/// Whether a term may help to order matches, but is no reason to speak.
pub(super) fn is_everyday(term: &str) -> bool {
    if term.is_ascii() {
        let small_number = term.len() < 3 && term.bytes().all(|byte| byte.is_ascii_digit());
        term.len() < 2 || small_number || is_everyday_stem(term)
    } else {
        // Japanese writes its grammar in hiragana, so a pair with one mostly straddles two words.
        term.chars().any(|c| matches!(c, 'ぁ'..='ゖ') || CHINESE_GRAMMAR.contains(c))
    }
}

/// Stems only the few listed words that begin alike: a hook has no time to stem them all.
fn is_everyday_stem(term: &str) -> bool {
    static WORDS: LazyLock<Vec<&str>> = LazyLock::new(|| EVERYDAY_WORDS.split_ascii_whitespace().collect());
    // Stemming cuts a word short and may change the last letter that it keeps.
    let start = &term[..term.len() - 1];
    WORDS[WORDS.partition_point(|word| *word < start)..]
        .iter()
        .take_while(|word| word.starts_with(start))
        .any(|word| stem(word) == term)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_listed_word_is_recognised_by_its_stem() {
        for word in EVERYDAY_WORDS.split_ascii_whitespace() {
            assert!(is_everyday(&stem(word)), "{word}");
        }
    }

    #[test]
    fn inflections_are_everyday_and_technical_terms_are_not() {
        for word in ["using", "tried", "thanks", "7", "x", "です", "我的"] {
            assert!(is_everyday(&stem(word)), "{word}");
        }
        for word in ["user", "s3", "db", "404", "billing", "缓存", "кэш"] {
            assert!(!is_everyday(&stem(word)), "{word}");
        }
    }
}
