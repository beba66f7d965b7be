//! Finds the deployed file that a form's key or reference names.

use paraf_kernel::access::Caller;
use paraf_kernel::catalog::DefinitionInfo;
use paraf_kernel::commands::{File, FindForm, FormOf};
use paraf_kernel::process::FormRef;
use paraf_kernel::{Code, Error};
use paraf_store::Query;
use paraf_store::rows::{DeploymentRow, ResourceRow};

use crate::Engine;
use crate::scan::Scan;

const FORMS_AT_ONCE: u64 = 64;

impl Engine {
    pub async fn deployed_form(&self, caller: &Caller, of: FormOf) -> Result<File, Error> {
        let form = self.execute(caller, FindForm(of)).await?;
        let path = form.key.as_deref().and_then(|key| {
            let key = ["embedded:", "camunda-forms:"].iter().find_map(|kind| key.strip_prefix(kind)).unwrap_or(key);
            key.strip_prefix("deployment:")
        });
        let (name, found) = match (&form.definition, path, &form.reference) {
            (Some(definition), Some(path), _) => (path, self.file_beside(definition, path).await?),
            (Some(definition), _, Some(reference)) => (&*reference.key, self.form_file(definition, reference).await?),
            _ => return Err(Code::InvalidRequest.because("neither a formKey nor a formRef names a deployed form")),
        };
        found.map(|row| File::new(&row.name, row.content)).ok_or_else(|| Error::not_found("deployed form", name))
    }

    /// Uploads often lose their folders, so the last part of the path is enough.
    async fn file_beside(&self, definition: &DefinitionInfo, path: &str) -> Result<Option<ResourceRow>, Error> {
        let names = [path, path.rsplit('/').next().unwrap_or(path)].map(Into::into);
        let query =
            Query::of(ResourceRow::deployment().is(definition.deployment)).and(ResourceRow::name().among(names));
        Ok(self.0.store.select(query).await?.into_iter().max_by_key(|row| row.name.len()))
    }

    /// A form's versions are the tenant's deployed files that have its id, oldest first.
    async fn form_file(&self, definition: &DefinitionInfo, wanted: &FormRef) -> Result<Option<ResourceRow>, Error> {
        let deployments = match wanted.binding.as_str() {
            "deployment" => DeploymentRow::id().is(definition.deployment),
            _ => DeploymentRow::tenant().is(definition.tenant.clone()),
        };
        let query = Query::of(ResourceRow::deployment().found_in(DeploymentRow::id(), deployments));
        let mut files = Scan::new(&self.0.store, query.and(ResourceRow::name().like("%.form")), FORMS_AT_ONCE);
        let (mut latest, mut version) = (None, 0);
        while let Some(file) = files.next_if(|_| true).await? {
            if paraf_expr::read_json(&file.content).is_ok_and(|form| form["id"] == *wanted.key) {
                version += 1;
                latest =
                    Some(file).filter(|_| wanted.binding != "version" || wanted.version == Some(version)).or(latest);
            }
        }
        Ok(latest)
    }
}
