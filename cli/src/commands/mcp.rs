//! `mcp`: the tools for agents, wired to the same settings and engine as the commands.

use spor_engine::queue::Filter;
use spor_engine::write::NewNode;
use spor_engine::{Engine, Error, Result, refuse};
use spor_mcp::Place;
use spor_projections::Graph;
use spor_projections::compile::Outlook;
use spor_workspace::Activation;

use super::add;
use crate::context::{Context, project_token};

pub fn serve(context: &Context) -> anyhow::Result<()> {
    let (cwd, env, launcher) = (context.site.workspace.cwd.clone(), context.env.clone(), context.launcher);
    Ok(spor_mcp::serve(Box::new(move || {
        let context = Context::new(&cwd, env.clone(), launcher);
        context.require_usable_settings().map_err(|problem| Error::Refused(problem.to_string()))?;
        if context.site.workspace.distilling {
            refuse!("the tools are off inside Spor's own model calls");
        }
        if context.site.workspace.activation != Activation::Enabled {
            refuse!(
                "Spor is off in {}; its user can turn it on there with `spor enable`",
                context.site.workspace.root.display()
            );
        }
        context.engine.refresh()?;
        Ok(Box::new(context))
    }))?)
}

impl Place for Context {
    fn engine(&self) -> &Engine {
        &self.engine
    }

    fn project(&self, typed: &str) -> String {
        project_token(typed)
    }

    fn outlook(&self, graph: &Graph<'_>, project: Option<&str>) -> Outlook {
        self.site.outlook(project.map(project_token).or_else(|| self.project_here(graph)))
    }

    fn queue_filter(&self, graph: &Graph<'_>, project: Option<&str>) -> Filter {
        Context::queue_filter(self, graph, project)
    }

    fn add(&self, new: &NewNode, untyped: bool) -> Result<String> {
        add::add_here(self, new, untyped && add::has_a_model(self)).map(|(id, _)| id)
    }

    fn finish(&self) {
        self.finish_and_reap();
    }
}
