//! Mail to the people whom an event concerns. It is a receiver, so it waits in the outbox while the server is down.

mod letter;
mod smtp;

use std::collections::HashSet;

use lettre::message::Mailbox;
use paraf_kernel::access::Caller;
use paraf_kernel::chain::Digest;
use paraf_kernel::commands::ReadAudience;
use paraf_kernel::{Code, Error};
use parking_lot::Mutex;
use url::Url;

use crate::Engine;
use crate::outbox::{Delivery, Event, Fate, Receiver, root_by_root};
use letter::{Letter, headline};
use smtp::{Smtp, Trouble};

/// Connections to the SMTP server.
const WIDTH: usize = 4;
/// A task for more people than this is mailed to the first of them by id.
const MOST_RECIPIENTS: usize = 200;

pub struct Mail {
    smtp: Smtp,
    from: Mailbox,
    public_url: Url,
}

impl Mail {
    /// Links begin with `public_url`, which ends in a slash.
    pub fn new(smtp_url: &str, from: &str, public_url: Url) -> Result<Self, Error> {
        let no_mailbox = |_| Code::InvalidRequest.because("mail-from must be such as 'Paraf <paraf@example.com>'");
        Ok(Self { smtp: Smtp::at(smtp_url, &public_url)?, from: from.parse().map_err(no_mailbox)?, public_url })
    }

    async fn tell(&self, engine: &Engine, delivery: &Delivery, written: &Mutex<HashSet<Digest>>) -> Fate {
        let mut audience = match engine.execute(&Caller::System, ReadAudience(delivery.event.clone())).await {
            Ok(audience) => audience,
            // The tenant has no directory.
            Err(error) if error.code == Code::NotFound => return Fate::Moot,
            Err(error) if error.code == Code::Unavailable => return Fate::Down(error.message),
            Err(error) => return Fate::Refused { reason: error.message, left: delivery.left.clone(), in_part: false },
        };
        let unmailed = audience.len().saturating_sub(MOST_RECIPIENTS);
        if unmailed > 0 {
            tracing::warn!(event = delivery.shown.id, "only {MOST_RECIPIENTS} of {} people get mail", audience.len());
            audience.truncate(MOST_RECIPIENTS);
        }
        audience.retain(|addressee| delivery.left.is_empty() || delivery.left.contains(&addressee.user));
        let (mut left, mut reasons, mut in_part) = (Vec::new(), Vec::new(), false);
        for (index, to) in audience.iter().enumerate() {
            let letter = Letter { mail: self, delivery, to, unmailed, zone: &engine.0.zone };
            if !written.lock().insert(letter.identity()) {
                continue;
            }
            let sent = match letter.message() {
                Some(message) => self.smtp.send(message).await,
                None => Err(Trouble::Recipient("the address is not valid".to_owned())),
            };
            match sent {
                Ok(()) => in_part = true,
                Err(Trouble::Recipient(reason)) => {
                    left.push(to.user.clone());
                    reasons.push(format!("{}: {reason}", to.user));
                }
                Err(Trouble::Server(reason)) if !in_part => return Fate::Down(reason),
                // Parking it keeps those who have their mail from getting it again.
                Err(Trouble::Server(reason)) => {
                    left.extend(audience[index..].iter().map(|addressee| addressee.user.clone()));
                    reasons.push(reason);
                    break;
                }
            }
        }
        match (left.is_empty(), in_part) {
            (true, true) => Fate::Delivered,
            (true, false) => Fate::Moot,
            (false, _) => Fate::Refused { reason: reasons.join("; "), left, in_part },
        }
    }
}

impl Receiver for Mail {
    const PAGE: u64 = 100;
    const ORDERED: bool = false;
    const STARTS_NOW: bool = true;

    fn wants(&self, event: &Event) -> bool {
        headline(event).is_some()
    }

    async fn deliver(&self, engine: &Engine, deliveries: &[Delivery]) -> Vec<Fate> {
        let written = Mutex::default();
        let fates = root_by_root::<Self, _>(deliveries, WIDTH, |delivery| self.tell(engine, delivery, &written)).await;
        self.smtp.hang_up().await;
        fates
    }
}
