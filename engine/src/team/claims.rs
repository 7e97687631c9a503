//! Claims in a team. The server keeps the leases, on its own clock, and a replica has the list from its last pull.

use spor_projections::Graph;
use spor_projections::event::Via;

use super::{Hosting, Team};
use crate::leases::{Action, DEFAULT_MS, Holder, Lease, Outcome};
use crate::{Check, Denial, Engine, Home, Result};

const PREFIX: &str = "lease/";
/// A holder who is at work renews no more often than this.
const RENEW_AFTER_MS: i64 = 5 * 60_000;

impl Engine {
    /// `None` outside a team.
    pub(crate) fn team_leases(&self) -> Option<Vec<Lease>> {
        match &self.team {
            Team::Alone => None,
            Team::Replica(_) => Some(self.contact().leases),
            // They only inform a queue. Who gets a claim is decided on the record itself.
            Team::Server(hosting) => Some(
                (hosting.state.list(PREFIX).unwrap_or_default().iter())
                    .filter_map(|(_, lease)| serde_json::from_slice(lease).ok())
                    .collect(),
            ),
        }
    }

    /// `None` outside a team.
    pub(crate) fn lease_in_team(&self, id: &str, holder: &Holder, action: Action) -> Option<Result<Outcome>> {
        // The server cannot see whether a process on this machine lives.
        let plain = |name: &Option<String>| Holder::of(name.as_deref()).session;
        let holder =
            Holder { presence: None, session: plain(&holder.session), dispatch: plain(&holder.dispatch), ..*holder };
        match &self.team {
            Team::Alone => None,
            Team::Server(hosting) => Some(self.lease_on_server(hosting, id, &holder, action)),
            Team::Replica(remote) => {
                let outcome = remote.lease(id, &holder, action);
                Some(self.refresh().and(outcome))
            }
        }
    }

    fn lease_on_server(&self, hosting: &Hosting, id: &str, holder: &Holder, action: Action) -> Result<Outcome> {
        let (mut outcome, mut earlier) = (None, None);
        hosting.state.update(&format!("{PREFIX}{id}"), &mut |stored| {
            earlier = stored.and_then(|stored| serde_json::from_slice::<Lease>(&stored).ok());
            let held = earlier.clone().filter(|lease| lease.expires > self.clock.now());
            let ruled = outcome.insert(self.rule_on(id, held, holder, action)?);
            Ok(ruled.lease.as_ref().map(|lease| serde_json::json!(lease).to_string().into_bytes()))
        })?;
        let outcome = outcome.expect("an update that succeeds has run its change");
        let Some(member) = self.member() else { return Ok(outcome) };
        // The edge is the lasting record of who has the work. The claim holds even if a gate refuses it.
        let recorded = self.write(Check::Nodes(&[id]), Via::Upkeep, |batch| {
            let mut unassign = |person: &str| match is_assigned(&batch.graph()?, id, person)? {
                true => batch.remove_edge(id, "assigned", person).map(drop),
                false => Ok(()),
            };
            let displaced = earlier.as_ref().filter(|lease| !self.owns(lease));
            let displaced = displaced.map(|lease| self.person_of(lease)).transpose()?.flatten();
            match action {
                Action::Release { .. } => unassign(displaced.as_ref().unwrap_or(&member.person)),
                Action::Claim { .. } => {
                    displaced.map_or(Ok(()), |person| unassign(&person))?;
                    batch.add_edge(id, "assigned", &member.person, &[]).map(drop)
                }
                _ => Ok(()),
            }
        });
        recorded.or_else(|error| if error.is_refusal() { Ok(()) } else { Err(error) }).map(|()| outcome)
    }

    /// Drops the leases whose saved text `is_unwanted`. `None` outside a team.
    pub(crate) fn end_team_claims(&self, is_unwanted: &dyn Fn(&str) -> bool) -> Option<Result<()>> {
        let mut leases = self.team_leases()?;
        let ended: Vec<Lease> = leases.extract_if(.., |it| is_unwanted(&serde_json::json!(it).to_string())).collect();
        Some(match self.hosting() {
            Some(Hosting { state, .. }) => ended
                .iter()
                .try_for_each(|lease| state.update(&format!("{PREFIX}{}", lease.node_id), &mut |_| Ok(None))),
            None => self.update_contact(|contact| contact.leases = leases),
        })
    }

    fn person_of(&self, lease: &Lease) -> Result<Option<String>> {
        let email = spor_projections::git::name_and_email(&lease.actor).1;
        self.read(Check::Nodes(&[]), |graph| Ok(graph.person_with_email(email)?.map(|person| person.id().to_owned())))
    }

    /// Ends a session's claims. What the server cannot be told of lapses by itself.
    pub(crate) fn release_on_server(&self, holder: &Holder) -> Result<()> {
        let held = self.leases().into_iter().filter(|it| !it.reserved && self.owns(it) && it.is_held_by(holder));
        held.into_iter().try_for_each(|lease| self.try_on_server(&lease, Action::Release { force: false }))
    }

    /// Renews the claims whose holders a hook has seen at work.
    pub fn renew_claims_at_work(&self) -> Result<()> {
        let Ok(ids) = std::fs::read_to_string(self.home.at_work_file()) else { return Ok(()) };
        let at_work = self.leases().into_iter().filter(|it| self.owns(it) && ids.lines().any(|id| id == it.node_id));
        at_work.into_iter().try_for_each(|lease| self.try_on_server(&lease, Action::Renew))?;
        Ok(fs_err::remove_file(self.home.at_work_file())?)
    }

    fn try_on_server(&self, lease: &Lease, action: Action) -> Result<()> {
        match self.lease_in_team(&lease.node_id, &lease.holder, action) {
            Some(Err(error)) if !error.is_refusal() && error.denial() != Some(Denial::Unavailable) => Err(error),
            _ => Ok(()),
        }
    }
}

fn is_assigned(graph: &Graph<'_>, id: &str, person: &str) -> Result<bool> {
    Ok(graph.links(id)?.iter().any(|link| link.is_to("assigned") && link.other == person))
}

impl Home {
    fn at_work_file(&self) -> std::path::PathBuf {
        self.store.dir().join("at-work")
    }

    /// A hook's part: notes the claims of `actor` that are due for renewal. True if a drain is needed.
    /// A claim made by command or over MCP does not know the host's session, so any work of the person's counts.
    pub fn note_work(&self, actor: &str, now: i64) -> Result<bool> {
        let is_due = |lease: &&Lease| {
            let is_aging = (now..now + DEFAULT_MS - RENEW_AFTER_MS).contains(&lease.expires);
            is_aging && lease.is_of(actor) && !lease.reserved
        };
        let ids: String = self.contact().leases.iter().filter(is_due).map(|it| format!("{}\n", it.node_id)).collect();
        if ids.is_empty() || self.at_work_file().exists() {
            return Ok(false);
        }
        Ok(fs_err::write(self.at_work_file(), ids).map(|()| true)?)
    }
}
