//! A command under its idempotency key, which can be sent to any engine any number of times.

use std::any::Any;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use paraf_engine::commands::{Deploy, Repeatable};
use paraf_engine::{Caller, Engine, Error, File, Replied};
use paraf_kernel::encode;
use serde::Serialize;
use serde_json::json;

#[derive(Clone)]
pub struct Letter {
    pub name: &'static str,
    pub text: String,
    send: Arc<dyn Fn(Engine) -> BoxFuture<'static, Answer> + Send + Sync>,
}

pub type Answer = Result<Reply, Error>;

pub struct Reply {
    value: Box<dyn Any + Send>,
    pub bytes: Vec<u8>,
    pub repeated: bool,
}

impl Letter {
    pub fn of<C: Repeatable + Clone>(key: String, caller: Caller, command: C) -> Self {
        let name = std::any::type_name::<C>().rsplit("::").next().unwrap();
        let sender = if let Caller::User { id, .. } = &caller { id.as_str() } else { "system" };
        let text = format!("{sender} {name} {}", json!(command));
        let send = move |engine: Engine| -> BoxFuture<'static, Answer> {
            let (key, caller, command) = (key.clone(), caller.clone(), command.clone());
            Box::pin(async move { engine.execute_once(&caller, Some(&key), command).await.map(Reply::of) })
        };
        Self { name, text, send: Arc::new(send) }
    }

    pub fn deploying(key: String, name: &str, content: &str) -> Self {
        let file = File::new(name, content.as_bytes());
        let send = move |engine: Engine| -> BoxFuture<'static, Answer> {
            let (key, files) = (key.clone(), vec![file.clone()]);
            Box::pin(async move {
                engine.deploy(&Caller::System, Some(&key), Deploy::default(), files).await.map(Reply::of)
            })
        };
        Self { name: "Deploy", text: format!("Deploy {content}"), send: Arc::new(send) }
    }

    pub fn send(&self, engine: &Engine) -> BoxFuture<'static, Answer> {
        (self.send)(engine.clone())
    }
}

impl Reply {
    fn of<T: Serialize + Send + 'static>(Replied { reply, repeated }: Replied<T>) -> Self {
        Self { bytes: encode(&reply), value: Box::new(reply), repeated }
    }

    pub fn typed<T: 'static>(self) -> T {
        *self.value.downcast().expect("a reply has its command's type")
    }
}
