//! What a mail says. Its link only leads to a page, and holds no token.

use jiff::tz::TimeZone;
use lettre::Message;
use lettre::message::Mailbox;
use lettre::message::header::{ContentType, HeaderName, HeaderValue};
use paraf_kernel::chain::Digest;
use paraf_kernel::commands::Addressee;

use super::Mail;
use crate::outbox::{Delivery, Event, Kind};

const LONGEST_TEXT: usize = 120;

pub(super) struct Letter<'a> {
    pub mail: &'a Mail,
    pub delivery: &'a Delivery,
    pub to: &'a Addressee,
    /// How many others are concerned, and get no mail.
    pub unmailed: usize,
    pub zone: &'a TimeZone,
}

/// None for an event that nobody is mailed about.
pub(super) fn headline(event: &Event) -> Option<&'static str> {
    let is_for_somebody = event.governed || event.assignee.is_some() || !event.candidates.is_empty();
    Some(match event.kind {
        Kind::TaskCreated if is_for_somebody => "Task for you",
        Kind::TaskAssigned if event.assignee.is_some() => "Task for you",
        // An escalation has a mail of its own.
        Kind::TaskOffered if event.outcome.is_none() => "Task for you",
        Kind::RequestUnblocked if event.task.is_some() => "Task for you",
        Kind::CaseOpened | Kind::CaseAssigned => "Case for you",
        Kind::TaskReminded => "Reminder",
        Kind::TaskOverdue | Kind::CaseOverdue => "Overdue",
        Kind::TaskEscalated | Kind::CaseEscalated => "Escalated",
        Kind::RequestApproved => "Approved",
        Kind::RequestRejected => "Rejected",
        Kind::RequestChangesRequested => "Changes requested",
        Kind::RequestCancelled => "Cancelled",
        Kind::RequestExpired => "Expired",
        Kind::RequestExecuted => "Executed",
        _ => return None,
    })
}

impl Letter<'_> {
    /// None where the address is not one.
    pub fn message(&self) -> Option<Message> {
        let (from, to) = (&self.mail.from, self.to);
        let subject = format!("{}: {}", headline(&self.delivery.event)?, self.topic());

        Message::builder()
            .from(from.clone())
            .to(Mailbox::new(to.name.as_deref().map(one_line), to.email.parse().ok()?))
            .message_id(Some(format!("<{}@{}>", hex::encode(&self.identity().0[..16]), from.email.domain())))
            .raw_header(HeaderValue::new(HeaderName::new_from_ascii_str("Auto-Submitted"), "auto-generated".to_owned()))
            .header(ContentType::TEXT_PLAIN)
            .subject(&subject)
            .body(self.body(&subject))
            .ok()
    }

    /// The same where one command has several events that say the same to one person.
    pub fn identity(&self) -> Digest {
        let event = &self.delivery.event;
        let (about, command) = (self.to.about.to_string(), format!("{}-{}", event.version, event.at.millis()));
        Digest::of_fields(
            &[&about, &command, self.to.user.as_str(), headline(event).unwrap_or_default()].map(str::as_bytes),
        )
    }

    fn topic(&self) -> String {
        let (event, data) = (&self.delivery.event, &self.delivery.shown.data);
        let task = self.to.task_name.as_deref().or(data.element.as_deref());
        let case = event.case.map(|_| if event.task.is_some() { "a task in a case" } else { "a case" });
        let document = event.request.as_ref().map(|it| format!("{} {}", it.document_type, it.document_id));
        let parts = [task.or(case), document.as_deref().or(data.business_key.as_deref())];
        let parts: Vec<_> = parts.into_iter().flatten().map(one_line).collect();
        if parts.is_empty() { "a task".to_owned() } else { parts.join(", ") }
    }

    fn body(&self, subject: &str) -> String {
        let event = &self.delivery.event;
        let pages = if event.task.is_some() { "tasks" } else { event.case.map_or("requests", |_| "cases") };
        let due = self.to.due.map(|due| due.in_zone(self.zone).strftime("%F %R %Z").to_string());
        let paragraphs = [
            Some(subject.to_owned()),
            event.request.as_ref().map(|request| format!("Revision: {}", request.revision)),
            due.map(|due| format!("Due: {due}")),
            Some(format!("{}{pages}/{}", self.mail.public_url, self.to.about)),
            (self.unmailed > 0).then(|| format!("{} more people can act on this, and got no mail.", self.unmailed)),
            Some("Opening the link decides nothing.\n".to_owned()),
        ];
        paragraphs.into_iter().flatten().collect::<Vec<_>>().join("\n\n")
    }
}

/// What users wrote can add no header and no line.
fn one_line(text: &str) -> String {
    text.chars().take(LONGEST_TEXT).map(|it| if it.is_control() || it.is_whitespace() { ' ' } else { it }).collect()
}
