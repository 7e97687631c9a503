//! Making a team's first admin, which only whoever runs the server can do.

use spor_engine::team::admins;
use spor_engine::write::NewPerson;
use spor_engine::{Check, Result, refuse};
use spor_projections::event::Via;
use spor_projections::lint::ROOT_ID;
use spor_projections::node::{Edge, Edit};

use super::Hub;
use super::tokens::{Grant, YEAR_MS};

const ORG_KEY: &str = "org";

impl Hub {
    /// Gives the admin's token. Once there is an admin, it gives another to the same person and to nobody else.
    pub fn found(&self, admin: &NewPerson) -> Result<String> {
        let engine = self.engine();
        let person = engine.write(Check::AllFiles, Via::Command, |batch| {
            let (known, person) = (admins(&batch.graph()?)?, batch.enrol(admin)?.id);
            if !known.contains(&person) {
                if !known.is_empty() {
                    refuse!(
                        "this team has an admin already; they can run `spor invite`, or name them here for a new token"
                    );
                }
                batch.edit(&person, vec![Edit::AddEdge(Edge::new("stewards", ROOT_ID))])?;
            }
            Ok(person)
        })?;
        let created = engine.clock.now();
        let label = Some("serve init".to_owned());
        self.tokens().issue(&Grant { person, label, created, expires: created + YEAR_MS, ..Grant::default() })
    }

    /// What members call this team in `SPOR_ORG` and in a marker's `org:`.
    pub fn org(&self) -> Result<String> {
        Ok(self.state().get(ORG_KEY)?.map_or("local".to_owned(), |name| String::from_utf8_lossy(&name).into_owned()))
    }

    pub fn name_org(&self, name: &str) -> Result<()> {
        self.state().update(ORG_KEY, &mut |_| Ok(Some(name.into())))
    }

    pub fn is_founded(&self) -> Result<bool> {
        self.engine().read(Check::Nodes(&[]), |graph| Ok(!admins(graph)?.is_empty()))
    }
}
