//! `paraf process migrate`.

use anyhow::{Context, Result, bail};
use clap::Args;
use reqwest::Method;
use serde_json::{Value, json};

use super::Server;
use super::table::Table;

#[derive(Args)]
pub struct Options {
    process: String,
    /// The version that the instances run
    #[arg(long, value_name = "VERSION")]
    from: u32,
    /// [default: the latest]
    #[arg(long, value_name = "VERSION")]
    to: Option<u32>,
    #[arg(long)]
    tenant: Option<String>,
    /// Where an element's instances go. Without one, they stay in the element of the same id
    #[arg(long, value_name = "OLD=NEW", value_parser = crate::approvals::pair)]
    map: Vec<(String, String)>,
    /// Only these instances
    #[arg(long, value_name = "ID")]
    instance: Vec<String>,
    /// Set timers and subscriptions anew from the new version
    #[arg(long)]
    update_triggers: bool,
    /// Print the plan, and move nothing
    #[arg(long)]
    dry_run: bool,
}

pub(super) async fn run(server: &Server, options: Options) -> Result<()> {
    let post = async |operation, body: &Value| {
        server.send(server.connection.camunda(Method::POST, &["migration", operation], &[])?.json(body)).await
    };
    let (source, target) = (options.find(server, Some(options.from)).await?, options.find(server, options.to).await?);
    if source == target {
        bail!("the instances run that version already");
    }
    let wanted = json!({
        "sourceProcessDefinitionId": source, "targetProcessDefinitionId": target,
        "updateEventTriggers": options.update_triggers,
    });
    let mut plan = post("generate", &wanted).await?;
    let is_mapped = |it: &Value| {
        options.map.iter().any(|(old, new)| it["sourceActivityIds"][0] == *old || it["targetActivityIds"][0] == *new)
    };
    let generated = plan["instructions"].as_array().into_iter().flatten().filter(|it| !is_mapped(it)).cloned();
    let mapped = options.map.iter().map(|(old, new)| json!({ "sourceActivityIds": [old], "targetActivityIds": [new] }));
    plan["instructions"] = generated.chain(mapped).collect();
    let report = post("validate", &plan).await?;
    let reports = report["instructionReports"].as_array().into_iter().flatten();
    let failures: Vec<_> =
        reports.flat_map(|it| it["failures"].as_array().into_iter().flatten()).map(super::table::text).collect();
    if !failures.is_empty() {
        bail!("the plan is not valid:\n{}", failures.join("\n"));
    }
    if options.dry_run {
        let row = |it: &Value| json!({ "from": it["sourceActivityIds"][0], "to": it["targetActivityIds"][0] });
        let rows = plan["instructions"].as_array().into_iter().flatten().map(row).collect();
        return server.print(&plan, &[(Table(&["from", "to"]), &rows)]);
    }
    let migration = match &options.instance[..] {
        [] => json!({ "migrationPlan": plan, "processInstanceQuery": { "processDefinitionId": source } }),
        ids => json!({ "migrationPlan": plan, "processInstanceIds": ids }),
    };
    server.follow(post("executeAsync", &migration).await?["id"].as_str().unwrap_or_default()).await
}

impl Options {
    /// The id of a version, or of the latest.
    async fn find(&self, server: &Server, version: Option<u32>) -> Result<Value> {
        let tenant = self.tenant.as_deref().map(|tenant| ("tenantIdIn", tenant));
        let query =
            [("key", self.process.as_str()), ("sortBy", "version"), ("sortOrder", "desc")].into_iter().chain(tenant);
        let query: Vec<_> = query.map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
        let all = server.send(server.connection.camunda(Method::GET, &["process-definition"], &query)?).await?;
        let all = all.as_array().map_or(&[][..], Vec::as_slice);
        if all.iter().any(|it| it["tenantId"] != all[0]["tenantId"]) && all.iter().all(|it| !it["tenantId"].is_null()) {
            bail!("several tenants have the process '{}'; name one with --tenant", self.process);
        }
        let is_shared = all.iter().any(|it| it["tenantId"].is_null());
        let found = all
            .iter()
            .find(|it| it["tenantId"].is_null() == is_shared && version.is_none_or(|version| it["version"] == version));
        found.map(|it| it["id"].clone()).with_context(|| format!("the process '{}' has no such version", self.process))
    }
}
