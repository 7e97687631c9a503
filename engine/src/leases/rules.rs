//! Who may take, keep or end a claim. One machine and a team's server go by the same rules.

use super::{Action, DEFAULT_MS, Holder, LONGEST_MS, Lease, Outcome, RESERVATION_MS};
use crate::team::Team;
use crate::{Engine, Result, deny, refuse};

impl Engine {
    /// Whether a lease is this engine's person's. On one machine they all are.
    pub fn owns(&self, lease: &Lease) -> bool {
        matches!(self.team, Team::Alone) || lease.is_of(self.actor())
    }

    /// What an action makes of the live lease on `id`, if there is one.
    pub(crate) fn rule_on(&self, id: &str, held: Option<Lease>, holder: &Holder, action: Action) -> Result<Outcome> {
        let now = self.clock.now();
        let outcome = |status: &str, lease| Outcome { status: status.into(), id: id.to_owned(), lease, capped: false };
        let until = |lease: Lease, expires: i64| {
            let expires = if lease.reserved { expires } else { expires.max(lease.expires) };
            let mut bound = if lease.reserved { holder.clone() } else { lease.holder };
            bound.session = holder.session.clone().or(bound.session);
            Some(Lease { expires, reserved: false, holder: bound, ..lease })
        };
        // A reservation is the person's, and waits for whichever of their sessions comes back to it.
        let is_own =
            |lease: &Lease| self.owns(lease) && (lease.reserved || holder.any_session || lease.is_held_by(holder));
        let differ = |one: &Option<String>, two: &Option<String>| one.is_some() && two.is_some() && one != two;
        let may_claim_again = |Lease { holder: theirs, reserved, .. }: &Lease| match holder.any_session {
            _ if *reserved => true,
            true => !differ(&theirs.session, &holder.session) && !differ(&theirs.dispatch, &holder.dispatch),
            // Two callers without a session cannot be told apart, so neither may claim over the other.
            false => holder.session.is_some(),
        };
        Ok(match (action, held) {
            (Action::Claim { .. }, Some(mut lease)) if is_own(&lease) && may_claim_again(&lease) => {
                lease.holder.dispatch = holder.dispatch.clone().or(lease.holder.dispatch);
                outcome("claimed", until(lease, now + DEFAULT_MS))
            }
            (Action::Claim { force: false }, Some(lease)) => deny!(
                AlreadyClaimed,
                "{id} is already {}; {}pick other work, or take it over with `spor claim {id} --force`",
                lease.describe(),
                if is_own(&lease) { "renew it if that is you, " } else { "" }
            ),
            (Action::Claim { .. }, _) => {
                let (node_id, actor, holder) = (id.to_owned(), self.actor().to_owned(), holder.clone());
                let lease =
                    Lease { node_id, actor, holder, claimed_at: now, expires: now + DEFAULT_MS, reserved: false };
                outcome("claimed", Some(lease))
            }
            (Action::Release { .. }, None) => outcome("skipped", None),
            (Action::Release { force }, Some(lease)) if force || is_own(&lease) => outcome("released", None),
            (Action::Release { .. }, Some(lease)) => {
                deny!(AlreadyClaimed, "{id} is {}; `spor release {id} --force` ends that claim", lease.describe())
            }
            (_, None) => deny!(LeaseLost, "there is no claim on {id}, or it has lapsed; `spor claim {id}` takes it"),
            (_, Some(lease)) if !is_own(&lease) => {
                deny!(LeaseLost, "{id} is {}, and only that session can keep it; pick other work", lease.describe())
            }
            (Action::Renew, Some(lease)) => outcome("renewed", until(lease, now + DEFAULT_MS)),
            (Action::Extend { ms: ..=0 }, _) => {
                refuse!("a claim can only be extended by a time above zero, such as 2h")
            }
            (Action::Extend { ms }, Some(lease)) => {
                Outcome { capped: ms > LONGEST_MS, ..outcome("extended", until(lease, now + ms.min(LONGEST_MS))) }
            }
            (Action::Reserve, Some(lease)) => {
                let holder = Holder { presence: None, ..lease.holder.clone() };
                outcome("reserved", Some(Lease { expires: now + RESERVATION_MS, reserved: true, holder, ..lease }))
            }
        })
    }
}
