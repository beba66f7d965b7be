//! What a log line or a span is about. It holds ids and names only, and so never a value of a variable or a document.

use paraf_expr::Name;
use paraf_kernel::approval::Request;
use paraf_kernel::audit::Audited;
use paraf_kernel::process::{Event, Instance, Wait, WaitKind};
use paraf_kernel::{Change, Facts, Id, Root, RootId};
use smol_str::ToSmolStr;
use tracing::Span;
use tracing_opentelemetry::OpenTelemetrySpanExt;

#[derive(Default)]
pub(crate) struct Subject {
    tenant: Option<Name>,
    correlation_id: Option<Name>,
    business_key: Option<Name>,
    pub definition: Option<Name>,
    pub version: Option<u32>,
    instance: Option<Name>,
    request: Option<Name>,
    activity: Option<Name>,
    task: Option<Name>,
    job: Option<Name>,
    message_name: Option<Name>,
}

/// Each step fills in only what is still missing, so the most precise source goes first.
impl Subject {
    /// From what a command names, what it changed, and then what it read. Of several instances it takes the first.
    pub fn of_command(target: Option<Id>, change: Option<&Change>, facts: &Facts) -> Self {
        let mut subject = Self::default();
        let read = |id: RootId| facts.roots.get(&id)?.root.as_deref();
        if let Some((id, root)) = target.and_then(|id| Some((id, read(id.root)?))) {
            subject.add_wait(id, root, facts);
        }
        for changed in change.iter().flat_map(|change| &change.roots) {
            let after = changed.after.as_deref();
            for event in &changed.events {
                let id = |n: &u32| Id { root: changed.id, n: *n };
                match (event, read(changed.id), after) {
                    (Event::InstanceStarted { n, instance }, ..) => subject.add_instance(id(n), instance, facts),
                    (Event::WaitClosed { n, canceled: false }, Some(root), _)
                    | (Event::WaitOpened { n, .. } | Event::WaitChanged { n, .. }, _, Some(root))
                        if subject.activity.is_none() =>
                    {
                        subject.add_wait(id(n), root, facts);
                    }
                    _ => {}
                }
            }
            after.into_iter().for_each(|root| subject.add_root(changed.id, root, facts));
        }
        for (wanted, _) in &facts.subscribers {
            if let WaitKind::Message(name) = &wanted.kind {
                subject.message_name.get_or_insert_with(|| name.clone());
                subject.business_key = subject.business_key.or_else(|| wanted.business_key.clone());
            }
        }
        facts.roots.keys().for_each(|&id| read(id).into_iter().for_each(|root| subject.add_root(id, root, facts)));
        subject
    }

    pub fn of_wait(id: Id, root: &Root, facts: &Facts) -> Self {
        let mut subject = Self::default();
        subject.add_wait(id, root, facts);
        subject
    }

    pub fn of_audited(audited: &Audited, root: &Root) -> Self {
        let mut subject = Self { tenant: tenant_of(root), ..Self::default() };
        if let Some((id, request)) = audited.request.and_then(|id| Some((id, root.document.as_ref()?.request(id.n)?))) {
            let seat = audited.event.task().and_then(|task| Some((task, request.seat(task.n)?.0)));
            (subject.task, subject.activity) = seat.map(|(task, step)| (task.to_smolstr(), step.key.clone())).unzip();
            subject.add_request(id.root, request);
        }
        subject
    }

    pub fn of_root(id: RootId, root: &Root) -> Self {
        let mut subject = Self::default();
        subject.add_root(id, root, &Facts::default());
        subject
    }

    /// The lines that are logged within it carry its fields.
    pub fn span(&self) -> Span {
        tracing::error_span!(
            crate::logging::ABOUT,
            tenant = self.tenant.as_deref(),
            correlation_id = self.correlation_id.as_deref(),
            business_key = self.business_key.as_deref(),
            definition = self.definition.as_deref(),
            version = self.version,
            instance = self.instance.as_deref(),
            request = self.request.as_deref(),
            activity = self.activity.as_deref(),
            task = self.task.as_deref(),
            job = self.job.as_deref(),
            message_name = self.message_name.as_deref(),
        )
    }

    pub fn describe(&self, traced: &Span) {
        let attributes = [
            ("paraf.correlation_id", &self.correlation_id),
            ("paraf.business_key", &self.business_key),
            ("paraf.definition", &self.definition),
            ("paraf.instance", &self.instance),
            ("paraf.request", &self.request),
            ("paraf.activity", &self.activity),
            ("paraf.task", &self.task),
            ("paraf.message_name", &self.message_name),
        ];
        for (key, value) in attributes {
            value.iter().for_each(|value| traced.set_attribute(key, value.to_string()));
        }
    }

    fn add_wait(&mut self, id: Id, root: &Root, facts: &Facts) {
        if let Some((request, step, _)) = root.document.as_ref().and_then(|document| document.seat(id.n)) {
            (self.task, self.activity) = (Some(id.to_smolstr()), Some(step.key.clone()));
            self.add_request(id.root, request);
        } else if let Some(wait) = root.runtime.waits.get(&id.n) {
            self.activity = Some(wait.node.clone()).filter(|node| !node.is_empty());
            match &wait.kind {
                WaitKind::Task(_) | WaitKind::ExternalTask(_) => self.task = Some(id.to_smolstr()),
                WaitKind::Job(_) => self.job = Some(id.to_smolstr()),
                WaitKind::Message(name) => self.message_name = Some(name.clone()),
                _ => {}
            }
            match wait.token.and_then(|token| root.runtime.instance_of(token)) {
                Some((n, instance)) => self.add_instance(Id { n, ..id }, instance, facts),
                // A start event's root is its definition's.
                None => self.add_definition(id.root, facts),
            }
        }
        self.add_root(id.root, root, facts);
    }

    fn add_root(&mut self, id: RootId, root: &Root, facts: &Facts) {
        self.tenant = self.tenant.take().or_else(|| tenant_of(root));
        if let Some((&n, instance)) = root.runtime.instances.first_key_value() {
            self.add_instance(Id { root: id, n }, instance, facts);
        }
        root.document.iter().for_each(|document| self.add_request(id, document.latest()));
    }

    fn add_instance(&mut self, id: Id, instance: &Instance, facts: &Facts) {
        if self.instance.is_none() {
            self.instance = Some(id.to_smolstr());
            self.business_key = instance.business_key.clone().or(self.business_key.take());
            self.add_definition(instance.definition, facts);
        }
    }

    fn add_definition(&mut self, id: RootId, facts: &Facts) {
        if let (None, Some(Some(known))) = (&self.definition, facts.definitions.get(&id)) {
            (self.definition, self.version) = (Some(known.info.key.clone()), Some(known.info.version));
        }
    }

    /// A request's business key is its document's id.
    fn add_request(&mut self, root: RootId, request: &Request) {
        let submission = &request.submission;
        self.request.get_or_insert_with(|| Id { root, n: request.n }.to_smolstr());
        self.correlation_id.get_or_insert_with(|| submission.correlation_id.clone());
        self.business_key.get_or_insert_with(|| submission.document_id.clone());
        self.definition.get_or_insert_with(|| submission.definition_code.clone());
        self.version.get_or_insert(submission.definition_version);
    }
}

/// The definition of the instance in which something waits.
pub(crate) fn definition_at(root: &Root, wait: &Wait) -> Option<RootId> {
    Some(root.runtime.instance_of(wait.token?)?.1.definition)
}

fn tenant_of(root: &Root) -> Option<Name> {
    Some(root.tenant.clone()).filter(|tenant| !tenant.is_empty())
}
