//! Where events go: Kafka, webhooks and mail.

use std::collections::BTreeMap;
use std::num::NonZeroU16;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::Args;
use paraf_engine::outbox::{DEFAULT_RETENTION, Webhook, WebhookSettings};
use paraf_engine::{Engine, Mail};
use paraf_kafka::EventTopic;
use serde::Deserialize;

use super::Settings;

const DEFAULT_TOPIC: &str = "paraf.events";

/// In the file, the table `events`.
#[derive(Args, Clone, Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct EventOptions {
    /// How long events stay in the feed [default: 7]
    #[arg(long = "events-retention-days", env = "PARAF_EVENTS_RETENTION_DAYS", value_name = "DAYS")]
    retention_days: Option<NonZeroU16>,

    /// The topic that events go to once there are brokers, or 'off' [default: paraf.events]
    #[arg(long = "kafka-events-topic", env = "PARAF_KAFKA_EVENTS_TOPIC", value_name = "TOPIC")]
    kafka_topic: Option<String>,
}

/// In the file, the table `mail`.
#[derive(Args, Clone, Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct MailOptions {
    /// The server that sends mail, such as smtp://USER:PASSWORD@mail.example.com [default: none]
    #[arg(long, env = "PARAF_SMTP_URL", hide_env_values = true, value_name = "URL")]
    smtp_url: Option<String>,

    /// The sender of mail, such as 'Paraf <paraf@example.com>'
    #[arg(long = "mail-from", id = "mail_from", env = "PARAF_MAIL_FROM", value_name = "MAILBOX")]
    from: Option<String>,
}

pub struct OutboxSettings {
    pub events: EventOptions,
    pub mail: MailOptions,
    pub webhooks: BTreeMap<String, WebhookSettings>,
}

/// Checked, and not yet at work.
pub struct Receivers {
    retention: Duration,
    kafka: Option<EventTopic>,
    webhooks: Vec<(String, Webhook)>,
    mail: Option<Mail>,
}

impl EventOptions {
    pub fn or(self, file: Self) -> Self {
        Self {
            retention_days: self.retention_days.or(file.retention_days),
            kafka_topic: self.kafka_topic.or(file.kafka_topic),
        }
    }
}

impl MailOptions {
    pub fn or(self, file: Self) -> Self {
        Self { smtp_url: self.smtp_url.or(file.smtp_url), from: self.from.or(file.from) }
    }
}

impl Receivers {
    pub fn of(settings: &Settings) -> Result<Self> {
        let OutboxSettings { events, mail, webhooks } = &settings.outbox;
        let topic = events.kafka_topic.as_deref().unwrap_or(DEFAULT_TOPIC);
        let is_legal = |it: char| it.is_ascii_alphanumeric() || "._-".contains(it);
        ensure!(
            !topic.is_empty() && topic.chars().all(is_legal),
            "a Kafka topic is made of letters, digits, ., _ and -"
        );
        let kafka = settings.kafka.as_ref().filter(|_| topic != "off").map(|it| EventTopic::new(it, topic.to_owned()));
        let webhook = |(name, hook): (&String, &WebhookSettings)| Ok((name.clone(), Webhook::new(name, hook.clone())?));
        let mail = mail.smtp_url.as_deref().map(|url| {
            let from = mail.from.as_deref().context("mail needs a sender; give --mail-from")?;
            anyhow::Ok(Mail::new(url, from, settings.public_url.clone().context("mail has links; give --public-url")?)?)
        });
        let days = events.retention_days.map(|days| Duration::from_hours(24 * u64::from(days.get())));
        Ok(Self {
            retention: days.unwrap_or(DEFAULT_RETENTION),
            kafka: kafka.transpose().map_err(anyhow::Error::msg)?,
            webhooks: webhooks.iter().map(webhook).collect::<Result<_>>()?,
            mail: mail.transpose()?,
        })
    }

    pub async fn start(self, engine: &Engine) -> Result<()> {
        engine.keep_events_for(self.retention);
        if let Some(topic) = self.kafka {
            engine.start_deliveries("kafka", topic).await?;
        }
        for (name, webhook) in self.webhooks {
            engine.start_deliveries(&format!("webhook-{name}"), webhook).await?;
        }
        if let Some(mail) = self.mail {
            engine.start_deliveries("mail", mail).await?;
        }
        Ok(())
    }
}
